# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Every row of the benchmark, and its goal."""

from collections.abc import Iterator
from dataclasses import replace

from model import (
    KIB,
    MIB,
    RDMA,
    SCTP,
    STOCK,
    TCP,
    TUNED,
    USUAL,
    WEFT,
    Bound,
    Cheaper,
    Fio,
    Goal,
    Kverbs,
    Perftest,
    Row,
    Table,
    Verbs,
    Within,
)

NAMES = {
    "write": "Write",
    "read": "Read",
    "send": "Send",
    "write-imm": "Write with Immediate",
    "echo": "Send round trip",
}
CONSUMERS = {"nfs": "NFS", "iscsi": "iSER", "nvme": "NVMe-oF"}

NO_DEARER = Cheaper(1)
ONLY_WEFT = (WEFT,)
# The two builds of siw differ only in how they move data.
ONE_SIW = (WEFT, STOCK)
# 15% above a bare kernel loop that copies each FPDU once at each end.
NEAR_THE_FLOOR = Bound(1.15 * 1.38e6)
OVER_SCTP = {"transport": "sctp"}
NEAR_PLAIN_SCTP = Cheaper(1 / 1.5, (SCTP,))


def stock(factor: float) -> Cheaper:
    return Cheaper(factor, (STOCK,))


def size_name(size: int) -> str:
    for unit, name in ((1024 * MIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} B"


def traffic(test: str, size: int, *goals: Goal, note: str = "", **options: int) -> Row:
    """A stream or round trip. Streams of large messages are given per MiB."""
    bulk = size >= 64 * KIB and test != "echo"
    notes = [note, "each signalled" * options.get("signal_each", 0), "per MiB" * bulk]
    ops = max(16, min(512, (2 if test == "echo" else 16) * MIB // size))
    options = {"size": size, "ops": ops} | options
    # TCP has nothing like a Read, a completion or a scatter list.
    has_tcp = test != "read" and not options.keys() & {"signal_each", "sges"}
    return Row(
        ", ".join([f"{NAMES[test]} {size_name(size)}", *filter(None, notes)]),
        Verbs(test, " ".join(f"{name}={value}" for name, value in options.items())),
        goals,
        USUAL if has_tcp else RDMA,
        scale=MIB / size if bulk else 1,
    )


def only_weft(row: Row) -> Row:
    return replace(row, columns=ONLY_WEFT)


def without_crc(test: str, size: int, *goals: Goal) -> Row:
    return replace(only_weft(traffic(test, size, *goals, note="no CRC")), settings={"mpa/crc": 0})


def main_rows() -> Iterator[Row]:
    basic = (NO_DEARER, stock(2))
    yield traffic("write", 64, Cheaper(5))
    yield traffic("write", 64, Cheaper(3), signal_each=1)
    yield traffic("read", 64, *basic)
    yield traffic("read", 64, *basic, signal_each=1)
    for test in ("write", "read"):
        yield traffic(test, 4 * KIB, Cheaper(3.5))
        yield traffic(test, 4 * KIB, *basic, signal_each=1)
    for size in (64 * KIB, MIB):
        yield traffic("write", size, Cheaper(4), stock(8))
        yield traffic("write", size, Cheaper(1.3), stock(4), signal_each=1)
        yield traffic("read", size, Cheaper(4), stock(8))
    yield traffic("read", MIB, *basic, signal_each=1)
    yield traffic("echo", 64, Cheaper(1.1))
    yield traffic("echo", 64 * KIB, Cheaper(1.4), stock(4))


def jumbo_rows() -> Iterator[Row]:
    yield traffic("write", 64)
    yield traffic("write", 4 * KIB, Cheaper(3))
    yield traffic("read", 4 * KIB)
    yield traffic("write", MIB, Cheaper(1.9))
    yield traffic("write", MIB, Cheaper(1.2), signal_each=1)
    yield traffic("read", MIB, Cheaper(1.9))
    yield traffic("echo", 64)
    yield traffic("echo", 64 * KIB)


def size_rows() -> Iterator[Row]:
    # 1,428 octets of a Write fill one segment, and 1,429 need a second.
    for size in (1, 257, 1428, 1429, 4099, 9001, 16 * KIB, 33333, 65537, 300007):
        yield traffic("write", size, NO_DEARER)
    for size in (1429, 33333):
        yield traffic("read", size, NO_DEARER)
    for test, size in (("write", 4 * KIB), ("read", 4 * KIB), ("write", 64 * KIB)):
        yield traffic(test, size, NO_DEARER, note="unaligned", offset=13)
    yield traffic("write", 4 * KIB, NO_DEARER, note="6 SGEs", sges=6)
    for test, size in (("write", 4 * KIB), ("write", 64 * KIB), ("send", 4 * KIB)):
        yield only_weft(traffic(test, size, note="16 SGEs", sges=16))


def operation_rows() -> Iterator[Row]:
    for size in (64, 4 * KIB, 64 * KIB):
        yield traffic("send", size, NO_DEARER)
    for size in (64, 4 * KIB):
        row = traffic("send", size, NO_DEARER, note="into an SRQ", srq=1)
        yield replace(row, columns=RDMA)
    for test, size in (("write", 64), ("write", 4 * KIB), ("read", 4 * KIB)):
        yield traffic(test, size, NO_DEARER, note="one per post", chain=1)
    for size in (64, 4 * KIB):
        yield only_weft(traffic("write-imm", size))
    yield Row("Fetch-and-add", Verbs("fetch-add", ""), columns=ONLY_WEFT)
    yield Row("Compare-and-swap", Verbs("compare-swap", ""), columns=ONLY_WEFT)
    yield Row("Bind and invalidate a window", Verbs("window", ""), columns=ONLY_WEFT)


def kernel_rows() -> Iterator[Row]:
    names = NAMES | {"read": "registration and Read with invalidate"}
    for test in ("read", "write", "send"):
        for size, ops in ((4 * KIB, 4096), (256 * KIB, 256)):
            bulk = size >= 64 * KIB
            title = f"Kernel {names[test]} {size_name(size)}" + ", per MiB" * bulk
            job = Kverbs(test, size, ops)
            yield Row(title, job, [NO_DEARER], RDMA, scale=MIB / size if bulk else 1)


def object_rows() -> Iterator[Row]:
    def row(title: str, test: str, options: str = "ops=32") -> Row:
        return Row(title, Verbs(test, options), [stock(1)], ONE_SIW)

    yield row("Register and deregister 4 KiB", "register", f"size={4 * KIB}")
    yield row("Register and deregister 1 GiB", "register", f"size={1024 * MIB} ops=2 chain=1")
    for name in ("pd", "cq", "qp"):
        yield row(f"Create and destroy a {name.upper()}", f"create-{name}")
    yield Row("Re-register 4 KiB", Verbs("reregister", f"size={4 * KIB}"), columns=ONLY_WEFT)
    yield Row("Resize a CQ", Verbs("resize-cq", "ops=32"), columns=ONLY_WEFT)


def framing_rows() -> Iterator[Row]:
    for test, size in (("write", 64), ("write", 4 * KIB), ("write", MIB), ("read", MIB)):
        plain = only_weft(traffic(test, size))
        marked = traffic(test, size, Within(1.25, plain.title), note="markers")
        yield plain
        yield replace(only_weft(marked), settings={"mpa/markers": 1})
        yield without_crc(test, size, *[NEAR_THE_FLOOR] * (size == MIB))


def sctp_rows(*bulk_goals: Goal) -> Iterator[Row]:
    def row(test: str, size: int, *goals: Goal) -> Row:
        columns = ONLY_WEFT if test == "read" else (WEFT, SCTP)
        return replace(traffic(test, size, *goals, sctp=1), columns=columns, settings=OVER_SCTP)

    yield from (row("write", size) for size in (64, 4 * KIB))
    yield from (row("write", size, *bulk_goals) for size in (64 * KIB, 300007, MIB))
    yield from (row("read", MIB), row("send", 64 * KIB), row("echo", 64))


def sctp_fio_rows() -> Iterator[Row]:
    for row in (*fio_rows("randread", 4 * KIB, 16), *fio_bulk_rows()):
        yield replace(row, columns=ONLY_WEFT, settings=OVER_SCTP)


def scale_rows() -> Iterator[Row]:
    def busy(count: int, *goals: Goal) -> Row:
        row = traffic(
            "write", 256, *goals, note=f"{count:,} busy queue pairs",
            connections=count, depth=16, ops=64 * count, time_ms=0,
        )
        return replace(row, columns=ONE_SIW)

    def idle(title: str, figure: str, count: int, *goals: Goal) -> Row:
        job = Verbs("write", f"connections={count} ops={count} chain=1 depth=1 time_ms=0")
        return Row(f"{title}, each of {count:,}", job, goals, (*ONE_SIW, TCP), figure)

    yield (few := busy(100))
    yield busy(1000, Within(1.3, few.title))
    for figure in ("connect", "disconnect"):
        yield idle(figure.title(), figure, 64, stock(1))
        yield (few := idle(figure.title(), figure, 1024))
        yield idle(figure.title(), figure, 4096, Within(1.3, few.title))
    yield idle("Memory of an idle end", "bytes", 4096)


def fio_rows(pattern: str, size: int, depth: int, *goals: Goal) -> Iterator[Row]:
    for consumer, name in CONSUMERS.items():
        title = f"{name} {size_name(size)} {pattern.replace('rand', 'random ')}, depth {depth}"
        yield Row(title, Fio(consumer, pattern, size, depth), goals)


def fio_bulk_rows(*goals: Goal) -> Iterator[Row]:
    for pattern in ("read", "write"):
        yield from fio_rows(pattern, MIB, 4, *goals)


def clock_rows() -> Iterator[Row]:
    for test, size in (("write", 64), ("write", 4 * KIB), ("write", MIB), ("read", MIB)):
        yield traffic(test, size)
    yield without_crc("write", MIB)
    yield traffic("echo", 64)
    both = traffic("write", MIB, note="two queue pairs", connections=2, ops=32)
    yield both
    yield replace(both, title="CPUs busy with those two", figure="cpus", goals=[Bound(1.5, False)])


def perftest_rows() -> Iterator[Row]:
    for name in ("write", "read", "send"):
        job = Perftest(f"ib_{name}_bw", 64 * KIB, 500)
        yield Row(f"{job.tool} 64 KiB, per MiB", job, [stock(2)], RDMA, scale=MIB / job.size)
    for name in ("write", "read", "send"):
        job = Perftest(f"ib_{name}_lat", 64, 1000)
        yield Row(f"{job.tool} 64 B, median", job, [stock(1)], RDMA)


def pci_rows() -> Iterator[Row]:
    for peer, name in ("function", "function to function"), ("link", "function to built-in"):
        between_functions = peer == "function"
        goals = [Cheaper(0.5, (TCP,))] * between_functions
        bulk = traffic("write", MIB, *goals, note=name, ops=256 if between_functions else 16)
        cpus = replace(bulk, title="Guest CPUs busy with that " + peer, figure="cpus", goals=[])
        for row in bulk, cpus, traffic("echo", 64, note=name):
            columns = (WEFT, TCP) if between_functions and row is not cpus else ONLY_WEFT
            yield replace(row, columns=columns, pci_peer=peer)


def class_rows(pci_peer: str = "") -> Iterator[Row]:
    def row(title: str, job: Verbs, figure: str, weights: dict[int, int], *goals: Goal) -> Row:
        settings = {f"classes/{number}/weight": weight for number, weight in weights.items()}
        return Row(title, job, goals, ONLY_WEFT, figure, settings=settings, pci_peer=pci_peer)

    # Class 7 is the heavy one, and class 0 the light one.
    for size, ops in (4 * KIB, 100_000), (64 * KIB, 10_000):
        job = Verbs("write", f"size={size} connections=2 first_tos=224 ops={ops} time_ms=0")
        title = f"Ratio of two streams of {size_name(size)} Writes, weighted 3 to 1"
        yield row(title, job, "lead", {7: 30}, Bound(2.7, False), Bound(3.3))
    job = Verbs("echo", "size=64 tos=224 percentile=1 ops=500 time_ms=0", beside=8)
    title = "64 B round trip beside eight streams, 99th percentile"
    yield (equal := row(f"{title}, equal weights", job, "p99", {}))
    yield row(f"{title}, weighted 100 to 1", job, "p99", {7: 100, 0: 1}, Within(0.25, equal.title))


TABLES = (
    Table("verbs", "Verbs at MTU 1500", [*main_rows()]),
    Table("jumbo", "Verbs at MTU 9000", [*jumbo_rows()], mtu=9000),
    Table("sizes", "Odd sizes, unaligned buffers and scatter lists", [*size_rows()]),
    Table("operations", "Other operations", [*operation_rows(), *kernel_rows()]),
    Table("objects", "Objects", [*object_rows()]),
    Table("framing", "Markers, and no CRC", [*framing_rows()]),
    Table("scale", "Many connections", [*scale_rows()]),
    Table(
        "fio",
        "Storage",
        [*fio_rows("randread", 4 * KIB, 16, stock(2)), *fio_bulk_rows(Cheaper(2, (TUNED,)))],
    ),
    Table("sctp", "SCTP at MTU 1500", [*sctp_rows(NEAR_PLAIN_SCTP), *sctp_fio_rows()]),
    Table("sctp-jumbo", "SCTP at MTU 9000", [*sctp_rows(NEAR_PLAIN_SCTP)], mtu=9000),
    Table("clock-verbs", "Verbs on two CPUs", [*clock_rows()], wall_clock=True),
    Table("clock-perftest", "perftest on two CPUs", [*perftest_rows()], wall_clock=True),
    Table("clock-fio", "Storage on two CPUs", [*fio_bulk_rows(stock(2))], wall_clock=True),
    Table("classes", "Traffic classes on two CPUs", [*class_rows()], wall_clock=True),
    Table("pci-classes", "Traffic classes on PCI functions", [*class_rows("function")],
          wall_clock=True),
    Table("pci", "PCI functions, and TCP between host programs", [*pci_rows()], wall_clock=True),
)
