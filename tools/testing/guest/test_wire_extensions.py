# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Atomics and immediate data (RFC 7306)."""

import struct
from dataclasses import replace

import pytest

import rdmap
from rdmap import ONES, Atomic, Opcode, Segment, pattern
from stage import STALLING_SIZE, Origin, both_roles
from verbs_abi import Flag, Op, Status, WcFlag, WcOp

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows
NATIVE = struct.Struct("=Q")


def value_of(region):
    return NATIVE.unpack_from(region.data)[0]


@both_roles
@rows("EXT-1", "EXT-2", "EXT-3", "EXT-4", "EXT-5", "EXT-6", "EXT-10")
def test_atomics_as_requester(stage, role):
    c = stage.connect(role)
    added, swapped = c.register(8), c.register(8)
    c.qp.fetch_add(added, 0x11223344, 0x1000, 0x0102030405060708)
    c.qp.cmp_swap(swapped, 0x11223344, 0x1008, compare=5, swap=9)
    add, swap = Atomic.of(c.peer.receive()), Atomic.of(c.peer.receive())
    assert add == Atomic(0, add.request_id, 0x11223344, 0x1000, 0x0102030405060708, 0, 0, ONES)
    assert swap == Atomic(2, swap.request_id, 0x11223344, 0x1008, 9, ONES, 5, ONES)
    assert c.qp.send_cq.stays_empty()
    c.peer.send(add.response(0x1122334455667788), swap.response(5))
    assert [wc.opcode for wc in c.qp.send_cq.succeed(2)] == [WcOp.FETCH_ADD, WcOp.CMP_SWAP]
    assert (value_of(added), value_of(swapped)) == (0x1122334455667788, 5)


@rows("EXT-1", "EXT-2", "EXT-3", "EXT-4", "EXT-5", "EXT-6")
def test_atomics_as_responder(stage):
    c = stage.connect()
    target = c.register(8)
    word = 0x1122334455667788
    cases = [  # operation, old, data, mask, compare, compare mask, new
        (0, 0xFFFFFFFF, 1, 0, 0, ONES, 0x100000000),
        (0, 0xFFFFFFFF, 1, 0x8000000080000000, 0, ONES, 0),
        (0, ONES, 1, 0, 0, ONES, 0),
        (0, 0x01FF7F80FF00FE10, 0x0101018001010320, 0x8080808080808080, 0, ONES,
         0x0200800000010130),
        (0xFFFFFFF0, 5, 1, 0, word, 0xFF, 6),
        (2, word, ONES, 0xFFFF << 48, 0x88, 0xFF, 0xFFFF334455667788),
        (2, word, ONES, ONES, 0x89, 0xFF, word),
        (2, word, 9, ONES, word, ONES, 9),
        (2, word, 9, ONES, word ^ 1 << 63, ONES, word),
    ]
    for msn, (operation, old, *operands, new) in enumerate(cases, 1):
        target.store(NATIVE.pack(old))
        request = Atomic(operation, 1000 - msn, target.rkey, target.iova, *operands)
        c.peer.send(request.segment())
        assert c.peer.expect(request.response(old)).msn == msn
        assert value_of(target) == new
    assert not c.qp.send_cq.poll() and not c.qp.recv_cq.poll()


@rows("EXT-2", "EXT-8")
@pytest.mark.parametrize(("operation", "size", "cause"), [
    (1, 52, "0/2/06"), (15, 52, "0/2/06"), (0, 28, "0/2/FF"), (0, 51, "0/2/FF"), (0, 53, "0/2/FF")])
def test_malformed_atomic_request(stage, operation, size, cause):
    c = stage.connect()
    target = c.register(8)
    request = replace(rdmap.fetch_add(target.rkey, target.iova), operation=operation)
    c.check_refused(request.segment().but(payload=(request.encode() + b"\0")[:size]), cause)
    assert value_of(target) == 0


@rows("EXT-3")
@pytest.mark.parametrize(("fault", "cause"), [
    ("id", "0/2/07"), ("msn", "1/2/03"), ("32-octets", "0/2/FF"), ("read-response", "0/2/06")])
def test_atomic_response_that_does_not_match(stage, fault, cause):
    c = stage.connect()
    result = c.register(8)
    wr_id = c.qp.fetch_add(result, 1, 0, 1)
    request = Atomic.of(c.peer.receive())
    good = request.response(5)
    bad = c.peer.send({
        "id": replace(request, request_id=request.request_id ^ 1).response(5),
        "msn": good.but(msn=2),
        "32-octets": good.but(payload=good.payload + bytes(20)),
        "read-response": Segment(Opcode.READ_RESPONSE, pattern(8), None, result.lkey, result.iova),
    }[fault])
    wc = c.qp.send_cq.next()
    assert (wc.wr_id, wc.vendor_err) == (wr_id, Origin.LOCAL.vendor_err(cause))
    assert wc.status != Status.SUCCESS and value_of(result) == 0
    c.check_terminate(cause, bad)


@rows("EXT-3")
@pytest.mark.parametrize("reading", [False, True], ids=["idle", "reading"])
def test_unasked_atomic_response(stage, reading):
    c = stage.connect()
    sink = c.register(8)
    if reading:
        c.qp.read(sink, 1, 0)
        c.peer.receive()
    c.check_refused(replace(rdmap.fetch_add(1, 0), request_id=1).response(5), "0/2/07")
    assert value_of(sink) == 0


@rows("EXT-7")
@pytest.mark.parametrize(("misalign", "iova", "offset"), [(0, None, 4), (4, None, 0)],
                         ids=["both", "both-at-the-start"])
def test_misaligned_atomic(stage, misalign, iova, offset):
    c = stage.connect()
    target = c.register(32, misalign=misalign, iova=iova)
    c.check_refused(rdmap.fetch_add(target.rkey, target.iova + offset).segment(), "0/2/07")
    assert target.data == bytes(32)


@rows("EXT-9")
def test_atomic_runs_in_its_turn_among_reads(stage):
    stage.narrow()
    c = stage.connect()
    target = c.register(8)
    stalled = c.stall_responses()
    add, look = rdmap.fetch_add(target.rkey, target.iova), rdmap.read(target.rkey, target.iova, 8)
    c.peer.send(rdmap.write(target.rkey, target.iova, NATIVE.pack(41)), look.segment(),
                add.segment(), look.segment())
    c.check_inbound()
    c.peer.expect(stalled.response(pattern(STALLING_SIZE)))
    c.peer.expect(look.response(NATIVE.pack(41)))
    c.peer.expect(add.response(41))
    c.peer.expect(look.response(NATIVE.pack(42)))


@rows("EXT-9")
def test_atomics_and_reads_share_ord_and_msns(stage):
    c = stage.connect(reads=2)
    sink = c.register(8)
    c.qp.read(sink, 1, 0)
    c.qp.fetch_add(sink, 1, 0, 1)
    c.qp.fetch_add(sink, 1, 0, 2)
    read, atomic = c.peer.receive(), c.peer.receive()
    assert (read.msn, atomic.msn) == (1, 2) and c.peer.silent()
    c.peer.send(rdmap.Read.of(read).response(bytes(8)))
    assert c.peer.receive().msn == 3
    assert c.peer.send(Atomic.of(atomic).response(0)).msn == 1
    c.qp.send_cq.succeed(2)


@rows("EXT-10")
def test_atomics_of_several_streams_exclude_each_other(stage):
    count = 100
    first = stage.connect(reads=128)
    connections = [first, *(stage.connect(reads=128, pd=first.qp.pd) for _ in range(3))]
    target = first.register(8)
    add = rdmap.fetch_add(target.rkey, target.iova).segment()
    bursts = [c.peer.frame(*[add] * count) for c in connections]
    for c, burst in zip(connections, bursts, strict=True):
        c.peer.put(burst)
    seen = [int.from_bytes(c.peer.receive().payload[4:]) for c in connections for _ in range(count)]
    assert sorted(seen) == list(range(4 * count)) and value_of(target) == 4 * count


@both_roles
@rows("EXT-1", "EXT-11", "EXT-12")
@pytest.mark.parametrize(("size", "flags", "opcode"), [
    (3000, Flag.NONE, Opcode.IMMEDIATE), (0, Flag.SOLICITED, Opcode.IMMEDIATE_SE)],
    ids=["plain", "empty-solicited"])
def test_write_with_immediate_is_two_messages(stage, role, size, flags, opcode):
    c = stage.connect(role)
    wr_id = c.qp.write(c.register(pattern(3000)).sge(0, size), 7, 8, b"abcd",
                       flags=flags | Flag.SIGNALED)
    c.qp.send(flags=Flag.NONE)
    c.peer.expect(rdmap.write(7, 8, pattern(size)))
    c.peer.expect(rdmap.send(b"abcdabcd", opcode))
    assert c.peer.expect(rdmap.send()).msn == 2
    assert [(wc.wr_id, wc.opcode) for wc in c.qp.send_cq.succeed()] == [(wr_id, WcOp.WRITE)]
    assert not c.qp.send_cq.poll()


@rows("EXT-11", "EXT-12")
@pytest.mark.parametrize("field", [b"abcdabcd", b"abcd\0\0\0\0", b"\0\0\0\0abcd", b"abcdwxyz"],
                         ids=["both", "first", "second", "differing"])
def test_immediate_data_uses_a_receive_and_leaves_its_buffer(stage, field):
    c = stage.connect()
    target, sink = c.register(3000), c.post_receive(8)
    c.qp.recv()
    immediate = rdmap.send(field, Opcode.IMMEDIATE)
    c.peer.send(*rdmap.write(target.rkey, target.iova, pattern(3000)).split(), immediate, immediate)
    assert [(wc.opcode, wc.flags, wc.immediate, wc.byte_len) for wc in c.qp.recv_cq.succeed(2)] == [
        (WcOp.RECV_WITH_IMM, WcFlag.WITH_IMM, b"abcd", size) for size in (3000, 0)]
    assert (target.data, sink.data) == (pattern(3000), bytes(8))
    c.check_inbound()


@rows("EXT-11", "EXT-8")
@pytest.mark.parametrize("size", [0, 4, 9])
def test_immediate_data_of_another_length(stage, size):
    c = stage.connect()
    c.post_receive()
    c.check_refused(rdmap.send(pattern(size), Opcode.IMMEDIATE), "0/2/FF")
    assert c.qp.recv_cq.next().status != Status.SUCCESS


@rows("EXT-11")
def test_send_with_immediate_is_refused_at_the_post(stage):
    c = stage.connect()
    with pytest.raises(OSError, match="post_send"):
        c.qp.post(Op.SEND_WITH_IMM)
    c.check_traffic()
