# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Finds and runs pytest tests, on the host or in a guest, through event_plugin.py."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tally import Result

HOST_TIMEOUT_S = 900
# Booting, starting pytest and the debug kernel's search for leaks.
OVERHEAD_S = 400
# pytest ends a slow test itself, unless the test is stuck in the kernel.
GRACE_S = 60

# Slowest first, so that no long job starts last.
KERNELS = ["debug", "7.3", "6.12"]
# A kernel, perhaps with a PCI function, and the options that boot it.
MACHINES = {
    "debug-liar": ["--kernel", "debug", "--pci", "--lie", "1"],
    "debug-rare-liar": ["--kernel", "debug", "--pci", "--lie", "2"],
    "6.12-icount": ["--kernel", "6.12", "--icount"],
    "6.12-iommu": ["--kernel", "6.12", "--pci", "--iommu"],
} | {
    kernel + rnic: ["--kernel", kernel, *options]
    for kernel in KERNELS
    for rnic, options in (("-pci", ["--pci"]), ("", []))
}

# What make test-all runs each test on, and those that a mark keeps it from.
FULL = set(MACHINES) - {"debug-liar", "debug-rare-liar", "6.12-icount"}
UNFIT = {
    "not_repeated": FULL,
    "stock_only": {"debug", "debug-pci"},
    "debug_only": FULL - {"debug", "debug-pci"},
    "builtin_only": FULL - set(KERNELS),
    "function_only": set(KERNELS),
    "maps_much": {"6.12-iommu"},
}


@dataclass
class Test:
    nodeid: str
    kernels: list[str]
    marks: list[str]
    timeout_s: float
    vm_options: list[str]  # the same for all tests of a file

    @property
    def file(self) -> str:
        return self.nodeid.partition("::")[0]

    def guest(self, machine: str) -> str:
        """Tests with the same one share a boot. The longest job sorts first."""
        if "own_guest" in self.marks:
            return self.nodeid
        # 6.12's ib_uverbs takes two locks in one order to copy a doorbell's mapping, and in the
        # other to revoke it. A third keeps those apart, but lockdep stops once it has seen both.
        if "forks" in self.marks and machine == "debug-pci":
            return "forks"
        return "" if "tidy" in self.marks else self.file


def name_of(nodeid: str, kernel: str | None) -> str:
    return nodeid.removeprefix("tools/testing/") + (f" on {kernel}" if kernel else "")


def pytest_command(exchange: str, *paths: str) -> list[str]:
    variables = [f"PYTHONPATH={Path(__file__).parent}", f"WEFT_SOAK={os.getenv('WEFT_SOAK', '')}"]
    command = ["env", *variables, "pytest", "-q", "--tb=short"]
    if paths[0].startswith("tools/testing/host"):
        command += ["-o", f"timeout={HOST_TIMEOUT_S}"]
    return [*command, "-p", "event_plugin", f"--exchange={exchange}", *paths]


def result_of(event: dict[str, Any], kernel: str | None) -> Result:
    name = name_of(event["test"], kernel)
    return Result(name, event["outcome"], event["detail"], event["seconds"],
                  event.get("figures", ""))


def follow(path: Path, process: subprocess.Popen[bytes]) -> Iterator[dict[str, Any]]:
    """Yields events until the process ends, with an idle one at each pause."""
    path.touch()
    with path.open() as events:
        text = ""
        while True:
            ended = process.poll() is not None
            *lines, text = (text + events.read()).split("\n")
            yield from map(json.loads, lines)
            if ended:
                return
            yield {"kind": "idle"}
            time.sleep(0.1)


def collect(folder: str) -> tuple[list[Test], list[Result]]:
    """Returns a folder's tests, and a result for each file that does not load.

    This also compiles the files, which would take a guest many times as long.
    """
    tests, problems = [], []
    with tempfile.TemporaryDirectory() as exchange, tempfile.TemporaryFile("w+") as log:
        command = [*pytest_command(exchange, folder), "--collect-only"]
        process = subprocess.Popen(command, stdout=log, stderr=log)
        for event in follow(Path(exchange, "events"), process):
            if event["kind"] == "found":
                tests.append(Test(**event["test"]))
            elif event["kind"] == "result":
                problems.append(result_of(event, None))
        if process.returncode and not problems:
            log.seek(0)
            problems.append(Result(name_of(folder, None), "failed", log.read()))
    return tests, problems


def run(tests: list[Test], kernel: str | None) -> Iterator[Result]:
    """Runs tests together, in a guest of their own unless the kernel is None."""
    files = sorted({test.file for test in tests})
    pending = [test.nodeid for test in tests]
    a_test_failed = False
    with tempfile.TemporaryDirectory() as exchange, tempfile.TemporaryFile("w+") as log:
        Path(exchange, "chosen").write_text(json.dumps(pending))
        command = pytest_command(exchange, *files)
        if kernel:
            limit_s = OVERHEAD_S + sum(test.timeout_s for test in tests) * 4
            options = [*MACHINES[kernel], "--share", exchange, "--timeout", str(limit_s)]
            command = ["scripts/vm", *options, *tests[0].vm_options, "--", *command]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        deadline = time.monotonic() + OVERHEAD_S
        for event in follow(Path(exchange, "events"), process):
            if event["kind"] == "start":
                deadline = time.monotonic() + event["timeout_s"] + GRACE_S
            elif event["kind"] == "result":
                deadline = time.monotonic() + OVERHEAD_S
                pending = [nodeid for nodeid in pending if nodeid != event["test"]]
                a_test_failed |= event["outcome"] == "failed"
                yield result_of(event, kernel)
            elif time.monotonic() > deadline:
                # scripts/vm takes this as its timeout, and shows where the guest is stuck.
                process.send_signal(signal.SIGALRM)

        log.seek(0)
        output = log.read()

    if pending:
        yield Result(name_of(pending[0], kernel), "failed", output)
        for nodeid in pending[1:]:
            yield Result(name_of(nodeid, kernel), "failed", "not reached")
    elif process.returncode not in (0, int(a_test_failed)):
        yield Result(", ".join(name_of(file, kernel) for file in files), "failed", output)
