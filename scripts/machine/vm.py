# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs one command as root in a fresh guest, and exits with its status.

The checkout is the guest's working folder; what is written there is discarded.
Status 124 is a timeout. 125 is a failed build, a crash of a guest or of weft-rnic,
or a kernel warning.
"""

import argparse
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from function import Function
from guest import MACHINE, TOP, Guest, Machine
from wire import TAP, Wire, addresses, mac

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
    add = parser.add_argument_group("the PCI RNIC").add_argument
    add("--pci", action="store_true",
        help="add a function, 198.51.100.1, wired to a NIC, 198.51.100.2, which is eth0 in the"
        " network namespace 'peer', or with --peer in the second guest")
    add("--second-function", action="store_true",
        help="add another, 198.51.100.3; with --peer, to the second guest")
    add("--iommu", action="store_true", help="put the functions behind an emulated IOMMU")
    add("--lie", type=int, metavar="SEED",
        help="have the first function corrupt some of what it writes")
    options = parser.parse_args()
    if not options.pci and (options.second_function or options.iommu or options.lie is not None):
        parser.error("--second-function, --iommu and --lie need --pci")
    return options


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
        pci=options.pci,
        iommu=options.iommu,
        two_guests=options.peer is not None,
    )


def wire_functions(options: argparse.Namespace, guests: list[Guest]) -> list[Function]:
    wire = Wire()
    wire.add_tap()
    guests[-1].plug(f"tap,ifname={TAP},script=no,downscript=no", mac(2), addresses(2))
    functions = [Function("rnic0", 1, guests[0], wire, options.lie)]
    if options.second_function:
        functions.append(Function("rnic1", 3, guests[-1], wire, None))
    return functions


def start_guests(options: argparse.Namespace, guests: list[Guest]) -> None:
    commands = [options.command, ["bash", "-c", options.peer]]
    if options.pci or len(guests) == 1:
        for guest, command in zip(guests, commands, strict=False):
            guest.start(command)
        return

    for index, end in enumerate(socket.socketpair()):
        with end:
            backend = f"stream,addr.type=fd,addr.str={end.fileno()}"
            guests[index].plug(backend, f"02:00:00:00:00:0{index + 1}", [f"192.0.2.{index + 1}/24"])
            guests[index].start(commands[index], pass_fds=(end.fileno(),))


def forward_output(guests: list[Guest]) -> None:
    for guest, prefix in zip(guests, (b"", b"peer: "), strict=False):
        guest.forward("stdout", sys.stdout.buffer, prefix)
        guest.forward("stderr", sys.stderr.buffer, prefix)


def supervise(guests: list[Guest], functions: list[Function], timeout_s: float) -> bool:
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
        if any(function.crashed() for function in functions):
            break
        for function in functions:
            function.serve_requests()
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


def judge(guests: list[Guest], functions: list[Function], timeout_s: float) -> int:
    in_time = supervise(guests, functions, timeout_s)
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
    for function in functions:
        if function.crashed():
            what = f"lost {function.name}: weft-rnic ended with {function.process.returncode}"
            complain(function.guest, f"{what}; its console", function.guest.read("console"))
            status = BROKEN
    return status


def run_guests(options: argparse.Namespace, machine: Machine, run: Path) -> int:
    names = ["guest", "peer"] if machine.two_guests else ["guest"]
    guests = [Guest(name, machine, run / name) for name in names]
    functions = wire_functions(options, guests) if options.pci else []
    start_guests(options, guests)
    try:
        return judge(guests, functions, options.timeout)
    finally:
        for guest in guests:
            guest.stop()
        for function in functions:
            function.kill()


def main() -> int:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        machine = build_machine(options)
        with tempfile.TemporaryDirectory(prefix="weft-vm-") as run:
            return run_guests(options, machine, Path(run))
    except subprocess.CalledProcessError:
        return BROKEN


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
