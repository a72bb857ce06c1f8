# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Things that go wrong with a network, and the kernel's counts that show their effect."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rig
from rig import Link

ESTABLISHED = "01"


def reset(link: Link, which: str = "") -> None:
    """Aborts the TCP connections in a link's namespace, or those that an ss filter picks."""
    link.sh(["ss", "--kill", "-Htn", "state", "established", *which.split()])


def flap(link: Link, watcher: Link) -> None:
    """Takes an interface down and up. The port of either end can be the watcher."""

    def change(to: str, state: str) -> None:
        link.sh(["ip", "link", "set", link.netdev, to])
        rig.wait_for(lambda: state in watcher.get("ports/1/state"), what=f"a port that is {state}")

    change("down", "DOWN")
    change("up", "ACTIVE")


@contextmanager
def netem(rules: str, netdev: str = "lo", ns: str | None = None) -> Iterator[None]:
    rig.sh(["tc", "qdisc", "add", "dev", netdev, "root", "netem", *rules.split()], ns)
    try:
        yield
    finally:
        rig.sh(["tc", "qdisc", "delete", "dev", netdev, "root"], ns)


def caller_ports(service_port: int) -> list[int]:
    rows = (row.split() for row in Path("/proc/net/tcp").read_text().splitlines())
    return [int(row[1].partition(":")[2], 16) for row in rows
            if row[2].endswith(f":{service_port:04X}") and row[3] == ESTABLISHED]


@contextmanager
def garbling(ports: Iterable[int]) -> Iterator[None]:
    """Alters the payload of long FPDUs at these ports, unseen by TCP's checksum."""
    # The offsets are in bits. An FPDU's length follows TCP's header and timestamps.
    damage = "meta length > 1000 @th,256,16 > 900 @th,1600,32 set 0x0badf00d"
    chosen = ", ".join(map(str, ports))
    rig.sh(["nft", f"""
        add table inet garble
        add chain inet garble out {{ type filter hook output priority 0; }}
        add rule inet garble out tcp sport {{ {chosen} }} {damage}
        add rule inet garble out tcp dport {{ {chosen} }} {damage}
    """])
    try:
        yield
    finally:
        rig.sh(["nft", "delete table inet garble"])


def tcp_counters() -> dict[str, int]:
    """Returns the initial namespace's, under nstat's names without their prefixes."""
    text = Path("/proc/net/snmp").read_text() + Path("/proc/net/netstat").read_text()
    rows = [row.split()[1:] for row in text.splitlines() if row.startswith("Tcp")]
    return dict(zip(rows[0] + rows[2], map(int, rows[1] + rows[3]), strict=True))


def tcp_sockets(kind: str) -> int:
    """Counts those "inuse" in the initial namespace, or those "alloc" in all."""
    words = Path("/proc/net/sockstat").read_text().partition("TCP:")[2].split()
    return int(words[words.index(kind) + 1])


def memory_counters() -> dict[str, int]:
    rows = (row.split() for row in Path("/proc/vmstat").read_text().splitlines())
    return {name: int(value) for name, value in rows}


def pinned_pages() -> int:
    counters = memory_counters()
    return counters["nr_foll_pin_acquired"] - counters["nr_foll_pin_released"]
