# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs lint, the host's test programs, KUnit, the guest tests and the host scenarios."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import ktap
import pytest_jobs
from pytest_jobs import FULL, KERNELS, MACHINES, UNFIT, Test
from tally import Result, Tally

TOP = Path(__file__).resolve().parents[3]
GUESTS_AT_ONCE = 2
PROGRAM_TIMEOUT_S = 600


@dataclass
class Job:
    """Work that yields results. It starts when they are first asked for."""

    results: Iterable[Result]
    kernels: Sequence[str] = ()  # to be built beforehand


def kernel_of(machine: str) -> str:
    return machine.partition("-")[0]


def run_program(name: str, command: list[str]) -> Iterator[Result]:
    start = time.monotonic()
    done = subprocess.run(
        ["timeout", "--verbose", "--kill-after=10", str(PROGRAM_TIMEOUT_S), *command],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, errors="replace",
    )
    seconds = time.monotonic() - start
    yield Result(name, "failed" if done.returncode else "passed", done.stdout, seconds)


def program_jobs(word: str) -> list[Job]:
    checks = subprocess.check_output(["scripts/lint", "--list"], text=True).split()
    commands = {f"lint/{check}": ["scripts/lint", check] for check in checks}
    for program in sorted(Path("build/tools").glob("*-test")):
        commands[f"program/{program.name}"] = [str(program)]
    return [Job(run_program(name, cmd)) for name, cmd in commands.items() if word in name]


def run_kunit(word: str) -> Iterator[Result]:
    script = "modprobe weft_kunit && cat /sys/kernel/debug/kunit/*/results && rmmod weft_kunit"
    done = subprocess.run(
        ["scripts/vm", "--kernel", "debug", "--", "sh", "-c", script],
        capture_output=True, text=True, errors="replace",
    )
    results = list(ktap.parse(done.stdout))
    yield from (result for result in results if word in result.name)
    if done.returncode or not results:
        yield Result("kunit", "failed", done.stderr or "no suite reported a result")


def kunit_jobs(word: str, kernel: str | None) -> list[Job]:
    # Cases are known only once they have run, but their names are in the sources.
    sources = "".join(path.read_text() for path in Path("kunit").glob("*.c"))
    parts = re.split(r"[/.]", word.removeprefix("kunit"))
    wanted = sources and kernel in (None, "debug") and all(part in sources for part in parts)
    return [Job(run_kunit(word), ["debug"])] if wanted else []


def machines_for(test: Test, options: argparse.Namespace) -> list[str]:
    if options.soak and "soak" not in test.marks:
        return []
    if options.kernel and options.word and not options.all:
        return [options.kernel]
    machines = set(test.kernels)
    if options.all:
        machines |= FULL.difference(*(UNFIT.get(mark, ()) for mark in test.marks))
    return [machine for machine in machines if options.kernel in (None, machine)]


def guest_jobs(options: argparse.Namespace) -> list[Job]:
    tests, problems = pytest_jobs.collect("tools/testing/guest")
    groups = defaultdict(list)
    for test in tests:
        if unknown := set(test.kernels) - set(MACHINES):
            problems.append(Result(test.nodeid, "failed", f"no such machine: {unknown}"))
            continue
        for machine in machines_for(test, options):
            if options.word in pytest_jobs.name_of(test.nodeid, machine):
                groups[list(MACHINES).index(machine), machine, test.guest(machine)].append(test)
    return [Job(problems)] + [
        Job(pytest_jobs.run(group, machine), [kernel_of(machine)])
        for (_, machine, _), group in sorted(groups.items())
    ]


def host_jobs(word: str, folder: str = "tools/testing/host") -> list[Job]:
    tests, problems = pytest_jobs.collect(folder)
    groups = defaultdict(list)
    for test in tests:
        if word in pytest_jobs.name_of(test.nodeid, None):
            groups[test.file].append(test)
    jobs = [Job(problems)]
    for file, group in groups.items():
        # A scenario chooses its own kernels, and so has to name them.
        kernels = [kernel for kernel in KERNELS if f'"{kernel}"' in Path(file).read_text()]
        jobs.append(Job(pytest_jobs.run(group, None), kernels))
    return jobs


def build(kernels: Iterable[str], tally: Tally) -> bool:
    """Builds ahead of the tests, whose time limits do not allow for it."""
    if subprocess.run(["scripts/build", *kernels]).returncode:
        tally.add(Result("build", "failed"))
        return False
    return True


def run_jobs(jobs: list[Job], at_once: int, tally: Tally) -> None:
    def run(job: Job) -> None:
        for result in job.results:
            tally.add(result)

    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(run, jobs))


def run_all(options: argparse.Namespace, tally: Tally) -> None:
    word, kernel = options.word, options.kernel
    if not build([kernel_of(kernel or "6.12")], tally):
        return
    jobs = [] if options.soak else program_jobs(word) + kunit_jobs(word, kernel)
    jobs += guest_jobs(options)
    scenarios = [] if options.soak else host_jobs(word)
    kernels = {name for job in jobs + scenarios for name in job.kernels}
    if not build(sorted(kernels), tally):
        return
    run_jobs(jobs, GUESTS_AT_ONCE, tally)
    # A scenario may start two guests of its own.
    run_jobs(scenarios, 1, tally)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/run", description=__doc__)
    parser.add_argument("--kernel", choices=MACHINES,
                        help="leave out other kernels; with a word, run its guest tests on this")
    parser.add_argument("--all", action="store_true",
                        help="run each guest test on every kernel and both RNICs")
    parser.add_argument("--soak", action="store_true",
                        help="run only the tests that have a long form, in that form")
    parser.add_argument("--install", action="store_true",
                        help="run only the installation tests, after scripts/machine/make-server")
    parser.add_argument("word", nargs="?", default="", help="run the tests whose name holds this")
    options = parser.parse_args()

    os.chdir(TOP)
    os.environ["WEFT_SOAK"] = "1" if options.soak else ""
    tally = Tally()
    if options.install:
        run_jobs(host_jobs(options.word, "tools/testing/install"), 1, tally)
    else:
        run_all(options, tally)
    return 0 if tally.close() else 1


if __name__ == "__main__":
    sys.exit(main())
