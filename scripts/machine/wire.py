# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The private wire of --pci: a bridge, with a tap for the NIC and a veth for each function.

The bridge and each function have a network namespace of their own. None has a
name, so all vanish with the processes of the run.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

TAP = "tap0"


def addresses(host: int) -> list[str]:
    return [f"198.51.100.{host}/24", f"fd00:6::{host}/64"]


def mac(host: int) -> str:
    return f"02:00:00:00:06:{host:02x}"


def ip(*commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def current_namespace() -> int:
    return os.open("/proc/self/ns/net", os.O_RDONLY)


class Wire:
    """Making one moves this process, and so its later children, to the bridge's namespace."""

    def __init__(self) -> None:
        os.unshare(os.CLONE_NEWNET)
        self.namespace = current_namespace()
        self.stations: dict[int, int] = {}
        ip("link add name wire up type bridge mcast_snooping 0")

    def add_tap(self) -> None:
        ip(f"tuntap add name {TAP} mode tap", f"link set {TAP} master wire up")

    def add_station(self, host: int) -> None:
        """Makes a namespace whose eth0 is on the wire, with that host's addresses."""
        os.unshare(os.CLONE_NEWNET)
        self.stations[host] = current_namespace()
        bridge = f"/proc/{os.getpid()}/fd/{self.namespace}"
        ipv4, ipv6 = addresses(host)
        ip(
            f"link add eth0 address {mac(host)} type veth peer name port{host} netns {bridge}",
            f"address add {ipv4} dev eth0",
            f"address add {ipv6} dev eth0 nodad",
            "link set eth0 up",
            "link set lo up",
        )
        os.setns(self.namespace)
        ip(f"link set port{host} master wire up")

    @contextmanager
    def at_station(self, host: int) -> Iterator[None]:
        """Programs that start meanwhile run in that host's namespace."""
        os.setns(self.stations[host])
        try:
            yield
        finally:
            os.setns(self.namespace)
