# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A guest's PCI function: its weft-rnic, and what rnic-control may ask the host to do to it."""

import functools
import json
import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

from guest import DIES_WITH_US, TOP, Guest
from wire import Wire, addresses, mac

# A weft-rnic that takes longer to end counts as crashed.
HANG_UP_S = 60


def start_rnic(socket: Path, host: int, lies: int | None) -> subprocess.Popen[bytes]:
    program = "weft-rnic" if lies is None else "weft-rnic-liar"
    command = [*DIES_WITH_US, str(TOP / "build/tools" / program)]
    command += [f"--socket={socket}", f"--mac={mac(host)}"]
    command += [f"--address={address}" for address in addresses(host)]
    seed = {} if lies is None else {"WEFT_LIES": str(lies)}
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | seed)
    # It prints a line once it listens.
    if not (process.stdout and process.stdout.readline()):
        raise subprocess.CalledProcessError(process.wait(), program)
    return process


class Function:
    def __init__(self, name: str, host: int, guest: Guest, wire: Wire, lies: int | None) -> None:
        self.name = name
        self.guest = guest
        self.killed = False
        self.station = functools.partial(wire.at_station, host)
        socket = guest.folder.parent / name
        wire.add_station(host)
        with wire.at_station(host):
            self.process = start_rnic(socket, host, lies)
        slot = f"{0x10 + host:x}.0"
        server = {"type": "unix", "path": str(socket)}
        device = {"driver": "vfio-user-pci", "addr": slot, "socket": server}
        guest.devices += ["-device", json.dumps(device)]
        guest.functions.append(" ".join([name, f"0000:00:{slot}", *addresses(host)]))

    def kill(self) -> None:
        """SIGKILL can leave messages unread, and QEMU 11.1 then fails an assertion."""
        self.killed = not self.crashed()
        self.process.terminate()
        self.resume()
        try:
            self.process.wait(HANG_UP_S)
        except subprocess.TimeoutExpired:
            self.killed = False
            self.process.kill()
            self.process.wait()

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)
        if self.process.returncode is None:
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def set_send_buffers(self, sizes: str) -> None:
        with self.station():
            Path("/proc/sys/net/ipv4/tcp_wmem").write_text(sizes)

    def crashed(self) -> bool:
        return self.process.poll() is not None and not self.killed

    def serve_requests(self) -> None:
        actions: dict[str, Callable[[], None]] = {
            "kill": self.kill,
            "stop": self.pause,
            "continue": self.resume,
            "narrow": lambda: self.set_send_buffers("4096 16384 32768"),
            "widen": lambda: self.set_send_buffers("4096 16384 4194304"),
        }
        for word, action in actions.items():
            request = f"{self.name}.{word}"
            # An empty one is still being made, which its removal would fail.
            if self.guest.read(request):
                action()
                (self.guest.folder / request).unlink()
