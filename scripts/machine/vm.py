# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs one command as root in a fresh guest, and exits with its status.

The checkout is the guest's working folder; what is written there is discarded.
Status 124 is a timeout. 125 is a failed build, a crash or a kernel warning.
"""

import argparse
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from guest import MACHINE, TOP, Guest, Machine

TIMED_OUT = 124
BROKEN = 125


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/vm", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--kernel", choices=["6.12", "7.3", "debug"], default="6.12")
    add("--share", type=folder, action="append", default=[], metavar="DIR",
        help="show a host folder at the same path, writable")
    add("--timeout", type=float, default=600, metavar="SECONDS",
        help="for the whole life of the guest (default: 600)")
    add("--memory", type=int, default=2048, metavar="MIB", help="(default: 2048)")
    add("command", nargs="+", metavar="COMMAND")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--icount", action="store_true", help="one CPU, on which a nanosecond is an instruction")
    add("--peer", metavar="'COMMAND'",
        help="run this shell command in a second guest, 192.0.2.2, wired to the first, 192.0.2.1;"
        " both stay up until both commands have ended")
    return parser.parse_args()


def provide(part: str) -> Path:
    return Path(subprocess.check_output([MACHINE / "provide", part], text=True).strip())


def build_machine(options: argparse.Namespace) -> Machine:
    subprocess.run([TOP / "scripts/build", options.kernel], check=True)
    return Machine(
        kernel=options.kernel,
        accelerator=(
            "icount" if options.icount else (provide("accelerator") / "name").read_text().strip()
        ),
        memory_mib=options.memory,
        root_disk=provide("root") / "root.erofs",
        shares=options.share,
    )


def start_guests(options: argparse.Namespace, machine: Machine, run: Path) -> list[Guest]:
    first = Guest("guest", machine, run / "guest")
    if options.peer is None:
        first.start(options.command)
        return [first]

    guests = [first, Guest("peer", machine, run / "peer")]
    commands = [options.command, ["bash", "-c", options.peer]]
    for index, end in enumerate(socket.socketpair()):
        with end:
            guests[index].plug(index + 1, end.fileno())
            guests[index].start(commands[index], pass_fds=(end.fileno(),))
    return guests


def forward_output(guests: list[Guest]) -> None:
    for guest, prefix in zip(guests, (b"", b"peer: "), strict=False):
        guest.forward("stdout", sys.stdout.buffer, prefix)
        guest.forward("stderr", sys.stderr.buffer, prefix)


def supervise(guests: list[Guest], timeout_s: float) -> bool:
    """Waits until the outcome is settled. Returns False if time runs out first."""
    # An alarm, so that a caller who sees no progress can send one early.
    alarms: list[int] = []
    signal.signal(signal.SIGALRM, lambda number, _: alarms.append(number))
    signal.setitimer(signal.ITIMER_REAL, timeout_s)
    failed_at = None
    while any(guest.running() for guest in guests):
        forward_output(guests)
        for step in ("ready", "ended"):
            if all(guest.has(step) for guest in guests):
                for guest in guests:
                    (guest.folder / f"all-{step}").touch()
        if any(not guest.running() and not guest.has("done") for guest in guests):
            break
        # After one command fails, the other may be waiting for it in vain.
        statuses = [guest.status() for guest in guests]
        if any(statuses) and None in statuses:
            failed_at = failed_at or time.monotonic()
            if time.monotonic() > failed_at + 10:
                break
        if alarms:
            return False
        time.sleep(0.05)
    return True


def complain(guest: Guest, what: str, log: str) -> None:
    print(f"vm: the {guest.name} {what}:\n{log}", file=sys.stderr)


def judge(guests: list[Guest], timeout_s: float) -> int:
    in_time = supervise(guests, timeout_s)
    crashed = [guest for guest in guests if not guest.running() and not guest.has("done")]
    for guest in guests:
        if not in_time:
            guest.show_stuck_tasks()
        guest.stop()
    forward_output(guests)

    if not in_time:
        for guest in guests:
            complain(guest, "timed out; its console", guest.read("console"))
        return TIMED_OUT

    status = next((status for guest in guests if (status := guest.status())), 0)
    for guest in guests:
        if guest in crashed:
            complain(guest, "crashed; its console", guest.read("console"))
            status = BROKEN
        elif report := guest.kernel_report():
            complain(guest, "kernel reported a fault", report)
            status = BROKEN
    return status


def main() -> int:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        machine = build_machine(options)
    except subprocess.CalledProcessError:
        return BROKEN
    with tempfile.TemporaryDirectory(prefix="weft-vm-") as run:
        guests = start_guests(options, machine, Path(run))
        try:
            return judge(guests, options.timeout)
        finally:
            for guest in guests:
                guest.stop()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
