# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the query calls report is true: each limit carries traffic, and one more is refused."""

import errno
import os
import re
from contextlib import nullcontext

import pytest

import rig
from verbs import Cq, Owner, Srq
from verbs_abi import Flag, QpState
from verbs_cases.common import by_hand, deliver, huge_pages, maps_much, one_kernel, refused, stall

MAX_INLINE = 256  # No query reports it.
MTU_1024 = 3
CQ_ENTRY = 32


@pytest.fixture(scope="module")
def reported(link):
    """The numbers that ibv_devinfo prints."""
    text = rig.sh(["ibv_devinfo", "-v", "-d", link.name])
    lines = re.findall(r"^\s*(\w+):\s+(?:\S+ \()?(0x[0-9a-f]+|\d+)\)?$", text, re.MULTILINE)
    return {name: int(value, 0) for name, value in reversed(lines)}


def pieces(region, count):
    """Unequal parts, with a gap after each, in descending order of address."""
    return [region.sge(1000 * n, 100 + 50 * n) for n in reversed(range(count))]


def gathered(region, count):
    return b"".join(region.data[1000 * n :][: 100 + 50 * n] for n in reversed(range(count)))


def test_device_and_port_attributes(reported):
    assert reported["transport"] == 1  # iWARP
    assert reported["state"] == 4  # active
    assert reported["active_mtu"] == MTU_1024
    assert reported["atomic_cap"] == 1  # among the device's own queue pairs
    assert reported["max_res_rd_atom"] == reported["max_qp"] * reported["max_qp_rd_atom"]
    assert reported["max_ah"] == reported["max_mcast_grp"] == 0


def test_a_queue_pair_holds_exactly_what_it_reports(consumer, link):
    listener = consumer.listen(link.address)
    client = consumer.resolve(listener.address)
    a = client.create_qp(depth=5, sges=3, inline=70)
    client.connect(ird=3, ord=5)
    server = listener.next()
    server.create_qp()
    server.accept(ird=5, ord=3)
    client.event()
    got = a.query()
    assert (got.state, got.max_dest_rd_atomic, got.max_rd_atomic) == (QpState.RTS, 3, 5)
    assert got.max_send_wr >= 5 and got.max_send_sge >= 3 and got.max_inline_data >= 70
    assert got.max_recv_wr >= 5 and got.max_recv_sge >= 3

    region, target = a.pd.register(got.max_inline_data + 1), server.qp.pd.register(1000)
    where = (target.rkey, target.iova)
    for extra in (0, 1):
        for post in (
            lambda n: a.write([region] * (got.max_send_sge + n), *where),
            lambda n: a.write(region.sge(1 - n), *where, flags=Flag.INLINE),
            lambda n: a.recv([region] * (got.max_recv_sge + n)),
        ):
            with refused(errno.EINVAL) if extra else nullcontext():
                post(extra)
    for post, room in ((a.recv, got.max_recv_wr - 1), (a.send, got.max_send_wr - 2)):
        for _ in range(room):
            post()
        with refused(errno.ENOMEM):
            post()


@pytest.mark.parametrize("shared", [False, True])
def test_most_sges(connect, reported, shared):
    most = reported["max_srq_sge" if shared else "max_sge"]
    srq = Srq(connect()[0].pd, sges=most) if shared else None
    a, b = connect(sges=most, srq=srq)
    queue = srq or b
    source, sink = a.pd.register(os.urandom(1000 * most)), queue.pd.register(1000 * most)
    queue.recv(pieces(sink, most))
    a.send(pieces(source, most)[::-1])
    b.recv_cq.succeed()
    assert gathered(sink, most) == b"".join(
        source.data[1000 * n :][: 100 + 50 * n] for n in range(most))

    target = b.pd.register(len(gathered(source, most)))
    queue.recv()
    a.write(pieces(source, most), target.rkey, target.iova, b"done")
    b.recv_cq.succeed()
    assert target.data == gathered(source, most)

    for too_many in (
        lambda: a.send([source] * (most + 1)),
        lambda: queue.recv([sink] * (most + 1)),
        lambda: a.read([source] * (reported["max_sge_rd"] + 1), target.rkey, target.iova),
        lambda: Srq(b.pd, sges=most + 1) if shared else connect(sges=most + 1),
    ):
        with refused(errno.EINVAL):
            too_many()


def test_most_inline_data(connect):
    a, b = connect(inline=MAX_INLINE)
    data = os.urandom(MAX_INLINE + 1)
    source, sink = a.pd.register(data), b.pd.register(MAX_INLINE)
    with refused(errno.EINVAL):
        a.send(source, flags=Flag.INLINE)
    b.recv(sink)
    a.send(source.sge(1), flags=Flag.INLINE)
    b.recv_cq.succeed()
    assert sink.data == data[1:]
    with refused(errno.EINVAL):
        connect(inline=MAX_INLINE + 1)


@one_kernel
def test_most_reads_in_flight_and_one_more_waits(link, connect, reported):
    most = reported["max_qp_init_rd_atom"]
    assert most == reported["max_qp_rd_atom"]
    a, b = connect(reads=most, depth=2 * most)
    source, sink = b.pd.register(os.urandom(100 * most)), a.pd.register(100 * most)
    deliver(a, b)
    deliver(b, a)  # so that the RTR is not repeated
    before = link.counters()["tx_fpdus"]
    stall(a)
    for offset in range(0, source.size, 100):
        a.read(sink.sge(offset, 100), source.rkey, source.iova + offset)
    # The Send and the Read that stall the stream, and all but the last of the others.
    rig.wait_for(lambda: link.counters()["tx_fpdus"] - before == 1 + most)
    b.recv()
    a.send_cq.succeed(1 + most)
    assert sink.data == source.data
    with refused(errno.EINVAL):
        connect(reads=most + 1)


@one_kernel
@pytest.mark.timeout(300)
@pytest.mark.parametrize("case", ["queue_depth", "srq_depth", "window_count", "qp_count",
                                  pytest.param("cq_depth", marks=maps_much)])
def test_largest_queues_and_counts(link, program, case):
    before = link.counters()["limit_refusals"]
    program(case, 300)
    assert link.counters()["limit_refusals"] - before == case.endswith("_count")


@one_kernel
@maps_much
def test_processes_rings_take_at_most_half_of_the_memory(link, connect, reported, kernel_log):
    context = connect()[0].context
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    before = link.counters()["limit_refusals"]
    with Owner() as owner, refused(errno.ENOMEM):
        for _ in range(memory // 2 // (reported["max_cqe"] * CQ_ENTRY) + 1):
            Cq(owner, context, reported["max_cqe"])
    assert link.counters()["limit_refusals"] == before + 1
    assert "octets of processes' rings" in kernel_log.read()
    with Owner() as owner:
        Cq(owner, context, reported["max_cqe"])


@pytest.mark.timeout(900)
@pytest.mark.parametrize("case", [
    pytest.param("region_size", marks=[one_kernel, maps_much]),
    pytest.param("largest_write", marks=one_kernel),
    pytest.param("largest_send", marks=by_hand, id="by_hand_send"),
    pytest.param("largest_read", marks=by_hand, id="by_hand_read"),
])
def test_largest_sizes(link, program, cleanup, case):
    # Long segments without a CRC make 4 GiB bearable in an emulator.
    cleanup.callback(rig.sh, "ip link set lo mtu 1500")
    cleanup.callback(link.set, "mpa/crc", 1)
    rig.sh("ip link set lo mtu 65536")
    link.set("mpa/crc", 0)
    with huge_pages(128):
        program(case, 900)
