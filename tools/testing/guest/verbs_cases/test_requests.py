# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Every opcode and flag of a send queue."""

import errno
import os
import struct

import pytest

from verbs_abi import Access, Async, Flag, Op, Sge, Status, WcFlag, WcOp
from verbs_cases.common import LOCAL, deliver, outcomes, refused, settle, stall, stock_kernels

# Around nothing, one segment and one burst.
SIZES = (0, 1, 1424, 1429, 70001)


def word(value):
    return struct.pack("=Q", value)


def test_send(connect):
    a, b = connect()
    for size in SIZES:
        data = os.urandom(size + 1)
        sink = b.pd.register(size + 1, misalign=3)
        received, sent = b.recv(sink), a.send(a.pd.register(data).sge(0, size))
        [wc] = a.send_cq.succeed()
        assert (wc.wr_id, wc.opcode, wc.qp_num) == (sent, WcOp.SEND, a.number)
        [wc] = b.recv_cq.succeed()
        assert (wc.wr_id, wc.opcode, wc.qp_num) == (received, WcOp.RECV, b.number)
        assert (wc.byte_len, wc.flags, wc.vendor_err) == (size, 0, 0)
        assert sink.data == data[:size] + b"\0"


def test_write_and_read(connect):
    a, b = connect()
    for size in SIZES:
        data = os.urandom(size + 1)
        target, sink = b.pd.register(size + 2), a.pd.register(size + 1, misalign=5)
        a.write(a.pd.register(data).sge(0, size), target.rkey, target.iova + 1)
        a.read(sink.sge(0, size), target.rkey, target.iova + 1)
        write, read = a.send_cq.succeed(2)
        assert (write.opcode, read.opcode, read.byte_len) == (WcOp.WRITE, WcOp.READ, size)
        assert target.data == b"\0" + sink.data == b"\0" + data[:size] + b"\0"
    assert not b.recv_cq.poll()


def test_write_with_immediate(connect):
    a, b = connect()
    unused = b.pd.register(8)
    for size, immediate in zip(SIZES, (b"abcd", bytes(4), b"\0\0\0\1", b"\xff" * 4, b"wxyz"),
                               strict=True):
        data = os.urandom(size + 1)
        target = b.pd.register(size + 1)
        received = b.recv(unused if size % 2 else ())
        a.write(a.pd.register(data).sge(0, size), target.rkey, target.iova, immediate)
        [wc] = b.recv_cq.succeed()
        assert (wc.wr_id, wc.opcode, wc.flags) == (received, WcOp.RECV_WITH_IMM, WcFlag.WITH_IMM)
        assert (wc.immediate, wc.byte_len, target.data) == (immediate, size, data[:size] + b"\0")
        assert a.send_cq.succeed()[0].opcode == WcOp.WRITE
    assert unused.data == bytes(8)


def test_atomics(connect):
    a, b = connect()
    target, results = b.pd.register(word(2**64 - 2)), a.pd.register(32)
    where = (target.rkey, target.iova)
    a.fetch_add(results.sge(0, 8), *where, 5)
    a.cmp_swap(results.sge(8, 8), *where, 4, 9)
    a.cmp_swap(results.sge(16, 8), *where, 3, 0x0102030405060708)
    a.fetch_add(results.sge(24, 8), *where, 0xF8)
    done = [(wc.opcode, wc.byte_len) for wc in a.send_cq.succeed(4)]
    assert done == [(WcOp.FETCH_ADD, 8), *[(WcOp.CMP_SWAP, 8)] * 2, (WcOp.FETCH_ADD, 8)]
    assert struct.unpack("=4Q", results.data) == (2**64 - 2, 3, 3, 0x0102030405060708)
    assert target.data == word(0x0102030405060800)


def test_atomics_from_several_queue_pairs(program):
    program("atomics_from_threads")


def test_inline_data_is_copied_at_the_call_and_needs_no_key(connect):
    a, b = connect()
    source, target = a.pd.register(b"inline data"), b.pd.register(22)
    keyless = [Sge(source.address, 4, 0xBAD), Sge(source.address + 4, 7, 0)]
    stall(a)
    a.send(keyless, flags=Flag.INLINE | Flag.FENCE)
    a.write(keyless, target.rkey, target.iova + 11, b"done", flags=Flag.INLINE)
    source.store(b"overwritten")
    for local in ((), target.sge(0, 11), ()):
        b.recv(local)
    b.recv_cq.succeed(3)
    assert target.data == b"inline data" * 2


def test_unsignalled_requests_are_freed_by_a_later_completion(connect):
    a, _ = connect(depth=4)
    for _ in range(3):
        for _ in range(3):
            a.write((), 0, 0, flags=Flag.NONE)
        settle(a)
    assert a.send_cq.stays_empty()


def test_fence_waits_for_reads_and_atomics(connect):
    a, b = connect()
    data = os.urandom(100000)
    source, counter, copy = b.pd.register(data), b.pd.register(word(7)), b.pd.register(100008)
    relay = a.pd.register(100008)
    stall(a)
    a.read(relay.sge(8), source.rkey, source.iova)
    a.fetch_add(relay.sge(0, 8), counter.rkey, counter.iova, 1)
    a.write(relay, copy.rkey, copy.iova, b"done", flags=Flag.FENCE)
    b.recv()
    b.recv()
    b.recv_cq.succeed(2)
    assert copy.data == word(7) + data


def test_completions_keep_the_order_of_the_requests(connect):
    a, b = connect()
    stalled = stall(a)
    later = [a.write((), 0, 0), a.read((), 0, 0), a.write((), 0, 0)]
    assert a.send_cq.stays_empty()
    b.recv()
    assert [wc.wr_id for wc in a.send_cq.succeed(4)] == [stalled, *later]


def test_requests_that_are_refused_at_the_call(consumer, link, connect):
    a, b = connect()
    region = a.pd.register(16)
    for opcode in (Op.SEND_WITH_IMM, 10, 15, 255):
        with refused(errno.EINVAL):
            a.post(opcode, region)
    with refused(errno.EINVAL):
        a.fetch_add([region.sge(0, 4), region.sge(4, 4)], 0, 0, 1)
    with refused(errno.EINVAL):
        consumer.resolve((link.address, 1)).create_qp().send()
    deliver(a, b)


def send_with_key(key):
    return lambda qp, other: qp.send(Sge(qp.pd.register(8).address, 8, key))


LOCAL_FAULTS = {
    "unknown key": (send_with_key(0x1234), Status.LOC_PROT_ERR),
    "the kernel's key": (send_with_key(0), Status.LOC_PROT_ERR),
    "another PD": (lambda qp, other: qp.send(other.pd.register(8)), Status.LOC_PROT_ERR),
    "past the end": (lambda qp, _: qp.send(qp.pd.register(8).sge(1, 8)), Status.LOC_PROT_ERR),
    "read-only sink": (
        lambda qp, _: qp.read(qp.pd.register(8, Access.NONE), 0, 0), Status.LOC_PROT_ERR),
    "short atomic": (lambda qp, _: qp.fetch_add(qp.pd.register(4), 0, 0, 1), Status.LOC_LEN_ERR),
    "invalidating a region": (
        lambda qp, _: qp.invalidate(qp.pd.register(8).rkey), Status.MW_BIND_ERR),
}


@pytest.mark.parametrize("fault", LOCAL_FAULTS)
def test_a_faulty_request_is_blamed_and_the_rest_flushed(connect, fault):
    post, status = LOCAL_FAULTS[fault]
    a, b = connect()
    sink = b.pd.register(8)
    received = b.recv(sink)
    faulty, innocent = post(a, b), a.send(flags=Flag.NONE)
    done = [(wc.wr_id, wc.status, wc.vendor_err) for wc in a.send_cq.take(2)]
    assert done == [(faulty, status, LOCAL), (innocent, Status.FLUSH_ERR, LOCAL)]
    a.wait_event(Async.QP_FATAL)
    assert (outcomes(b.recv_cq, 1), sink.data) == ([(received, Status.FLUSH_ERR)], bytes(8))


def test_extended_requests(program):
    program("extended_requests")


def test_extended_batches(program):
    program("extended_batches")


@stock_kernels
@pytest.mark.stock_only  # for seccomp
def test_no_system_call_to_poll_arm_or_post_a_receive(program):
    program("no_system_call")
