# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs weft-bench, the kernel consumer, fio and perftest in a guest, and reads their figures."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import kverbs
import storage
from model import KIB, MIB, Figure, Fio, Kverbs, Perftest, Verbs
from rig import CommandError, Link, sh, wait_for

COUNTING = os.environ.get("WEFT_ACCELERATOR") == "icount"
# The counting clock leaps whenever the guest waits for the host.
TIMEOUT_S = 3000 if COUNTING else 60
TIME_MS = 40 if COUNTING else 250
# Long enough to hide the first touch of its buffers.
FIO_TIME_MS = 700 if COUNTING else 1500
PERFTEST_PORT = 18515


@dataclass
class Outcome:
    figures: dict[str, Figure] = field(default_factory=dict)
    # When each figure was being timed, in nanoseconds of CLOCK_MONOTONIC.
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, name: str, ops: int, start_ns: int, elapsed_ns: int, idle_ns: int = 0) -> None:
        self.figures[name] = Figure(elapsed_ns / ops, COUNTING and idle_ns > elapsed_ns / 50)
        self.spans[name] = (start_ns, start_ns + elapsed_ns)


@contextmanager
def stream(server: Link, client: Link) -> Iterator[None]:
    command = f"weft-bench write {server.address} {client.ns} ops={2**30} size={64 * KIB}"
    connects = client.counter("connects")
    with server.background(command.split()) as program:
        wait_for(lambda: client.counter("connects") > connects, what="a stream")
        yield
        if program.returncode is not None:
            raise CommandError(f"a stream ended early:\n{program.output}")


def run_verbs(job: Verbs, server: Link, client: Link, wrapper: Sequence[str] = ()) -> Outcome:
    test = job.test if server.driver else "tcp-echo" if job.test == "echo" else "tcp-stream"
    command = ["weft-bench", test, server.address, str(client.ns), f"time_ms={TIME_MS}"]
    with ExitStack() as stack:
        for _ in range(job.beside):
            stack.enter_context(stream(server, client))
        output = server.sh([*wrapper, *command, *job.options.split()], TIMEOUT_S)
    report = json.loads(next(line for line in output.splitlines() if line.startswith("{")))

    outcome = Outcome()
    for name in ("connect", "operate", "disconnect"):
        outcome.add(name, **report[name])
    idle_cpus = report["operate"]["idle_ns"] / report["operate"]["elapsed_ns"]
    outcome.figures["cpus"] = Figure(len(os.sched_getaffinity(0)) - idle_cpus)
    outcome.figures["bytes"] = Figure(report["bytes_per_end"])
    outcome.figures["lead"] = Figure(report["lead"])
    outcome.figures["p99"] = Figure(report["p99_ns"])
    return outcome


def run_kverbs(job: Kverbs, link: Link, wrapper: Sequence[str] = ()) -> Outcome:
    log = kverbs.run(f"time_{job.test}", link, job.size, job.ops, wrapper=wrapper,
                     timeout=TIMEOUT_S)
    numbers = re.findall(r"\b(ops|\w+_ns)=(\d+)", log)
    outcome = Outcome()
    outcome.add("operate", **{name: int(value) for name, value in numbers})
    return outcome


def run_fio(job: Fio, path: Path, wrapper: Sequence[str] = ()) -> Outcome:
    """A first job writes and verifies the area, which also warms up. The second is timed."""
    area = f"--size={4 * MIB}"
    first = f"--name=verify {area} --bs={max(job.size, 64 * 1024)}"
    timed = (
        f"--name=timed --stonewall --verify=0 {area} --rw={job.pattern} --bs={job.size}"
        f" --iodepth={job.depth} --time_based --runtime={FIO_TIME_MS}ms --norandommap"
        " --job_start_clock_id=1"  # CLOCK_MONOTONIC
    )
    with tempfile.NamedTemporaryFile("r") as file:
        command = storage.fio(path, f"--output={file.name}", *first.split(), *timed.split())
        sh([*wrapper, *command], timeout=TIMEOUT_S)
        report = json.load(file)["jobs"][-1]

    # fio's own run time begins after its start-up.
    done = report[job.pattern.removeprefix("rand")]
    outcome = Outcome()
    outcome.add("operate", done["total_ios"], report["job_start"] * 10**6, done["runtime"] * 10**6)
    return outcome


def run_perftest(job: Perftest, server: Link, client: Link) -> Outcome:
    latency = job.tool.endswith("_lat")
    command = f"{job.tool} -R -F -s {job.size} -n {job.iterations} -p {PERFTEST_PORT}"
    with server.background(f"{command} -d {server.name} --bind_source_ip {server.address}") as end:
        server.wait_for_listener(PERFTEST_PORT)
        output = client.sh(f"{command} -d {client.name} {server.address}", TIMEOUT_S)
        end.wait()

    rows = (line.split() for line in output.splitlines())
    row = next(row for row in rows if row[:2] == [str(job.size), str(job.iterations)])
    # The median in microseconds, or the mean in MiB/s.
    time_ns = float(row[4]) * 1e3 if latency else job.size / MIB / float(row[3]) * 1e9
    return Outcome({"operate": Figure(time_ns)})
