# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the benchmark's tables, rows, goals and figures are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

KIB = 1024
MIB = 1024 * KIB

# The RDMA columns are named as rig.Link names their drivers.
WEFT, STOCK, TUNED, TCP, SCTP = COLUMNS = ("weft", "siw", "siw-gso-crc", "tcp", "sctp")
RDMA = (WEFT, STOCK, TUNED)
USUAL = (*RDMA, TCP)


@dataclass(frozen=True)
class Verbs:
    """A run of weft-bench. The TCP and SCTP columns run the test's nearest equivalent."""

    test: str
    options: str
    beside: int = 0  # programs that each stream 64 KiB Writes meanwhile


@dataclass(frozen=True)
class Kverbs:
    """A stream between two kernel queue pairs on one link."""

    test: str
    size: int
    ops: int
    consumer: ClassVar = "kverbs"


@dataclass(frozen=True)
class Fio:
    consumer: str  # a key of storage.CONSUMERS
    pattern: str
    size: int
    depth: int


@dataclass(frozen=True)
class Perftest:
    tool: str
    size: int
    iterations: int


@dataclass(frozen=True)
class Cheaper:
    """weft is `factor` times cheaper than the cheapest of some columns."""

    factor: float
    than: tuple[str, ...] = (STOCK, TUNED)


@dataclass(frozen=True)
class Within:
    """weft costs at most `factor` times what it does in another row of the table."""

    factor: float
    of: str


@dataclass(frozen=True)
class Bound:
    """weft's figure is at most, or at least, a fixed value."""

    value: float
    at_most: bool = True


Goal = Cheaper | Within | Bound


@dataclass(frozen=True)
class Row:
    title: str
    job: Verbs | Kverbs | Fio | Perftest
    goals: Sequence[Goal] = ()
    columns: tuple[str, ...] = USUAL
    # Which of the job's figures: operate, connect, disconnect, bytes, cpus, lead or p99.
    figure: str = "operate"
    scale: float = 1
    settings: Mapping[str, int | str] = field(default_factory=dict)
    # What a PCI function sends to: another "function", or a built-in "link".
    pci_peer: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: Sequence[Row]
    mtu: int = 1500
    wall_clock: bool = False

    @property
    def machine(self) -> tuple[str, ...]:
        """Its guest's options."""
        if any(row.pci_peer for row in self.rows):
            return "--pci", "--second-function"
        return () if self.wall_clock else ("--icount",)

    def key(self, title: str) -> str:
        return f"{self.name}: {title}"


@dataclass(frozen=True)
class Figure:
    """Nanoseconds, which under --icount are instructions; or bytes, CPUs or a ratio."""

    value: float = 0
    # The CPU waited for a timer, so an instruction count is too high.
    stalled: bool = False
    error: str = ""


# By a row's key, and then by column.
Results = dict[str, dict[str, Figure]]
