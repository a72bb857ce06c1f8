# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""RDMAP's Send, Write and Read, and the order among them."""

from dataclasses import replace

import pytest

import rdmap
from rdmap import ONES, Opcode, Read, Segment, pattern
from stage import MAX_READS, STALLING_SIZE, Origin, both_roles, outcomes
from verbs import QUIET_S, Pd
from verbs_abi import Access, Flag, Sge, Status, WcOp

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows


@rows("RDMAP-1")
@pytest.mark.parametrize(("opcode", "solicited", "invalidate"), [
    (3, False, None), (4, False, 0x11223344), (5, True, None), (6, True, 0x11223344)])
def test_opcode_of_each_send(stage, opcode, solicited, invalidate):
    c = stage.connect()
    c.qp.send(c.register(b"data"), invalidate, flags=Flag.SOLICITED if solicited else Flag.NONE)
    c.peer.expect(Segment(opcode, b"data", queue=0, stag=invalidate or 0))


@rows("RDMAP-2")
@pytest.mark.parametrize("version", [0, 2, 3])
@pytest.mark.parametrize("message", [rdmap.send(), rdmap.write(1, 0)], ids=["send", "write"])
def test_other_rdmap_version(stage, message, version):
    c = stage.connect()
    c.post_receive()
    c.check_refused(message.but(rdmap_version=version), "0/2/05")


@rows("RDMAP-2")
@pytest.mark.parametrize(("opcode", "queue"), [
    (12, 0), (15, None), (Opcode.SEND, None), (Opcode.WRITE, 0), (Opcode.READ_RESPONSE, 1),
    (Opcode.SEND, 1), (Opcode.SEND, 3), (Opcode.READ_REQUEST, 0), (Opcode.ATOMIC_RESPONSE, 1),
    (Opcode.SEND, 2), (Opcode.TERMINATE, 0), (Opcode.TERMINATE, None),
], ids=str)
def test_opcode_unknown_or_out_of_place(stage, opcode, queue):
    c = stage.connect()
    sink = c.post_receive(28)
    where = {"stag": sink.rkey, "offset": sink.iova} if queue is None else {"queue": queue}
    c.check_refused(Segment(opcode, pattern(28), **where), "0/2/06")
    assert sink.data == bytes(28)


@rows("RDMAP-3", "RDMAP-4")
def test_every_send_and_no_write_uses_a_receive(stage):
    c = stage.connect()
    target, sink = c.register(3), c.register(8)
    posted = [c.qp.recv(()), c.qp.recv(sink), c.qp.recv(sink), c.qp.recv(sink)]
    c.peer.send(rdmap.write(target.rkey, target.iova, b"abc"), rdmap.send(), rdmap.write(1, 0),
                rdmap.send(b"12345"), rdmap.send())
    c.peer.sync()
    assert [(wc.wr_id, wc.opcode, wc.byte_len) for wc in c.qp.recv_cq.succeed(3)] == [
        (wr_id, WcOp.RECV, size) for wr_id, size in zip(posted, (0, 5, 0), strict=False)]
    assert target.data == b"abc" and not c.qp.recv_cq.poll() and not c.qp.send_cq.poll()


@rows("RDMAP-4", "EXT-1")
@pytest.mark.parametrize("waker", [
    rdmap.send(b"", Opcode.SEND_SE), rdmap.send(bytes(8), Opcode.IMMEDIATE_SE),
    rdmap.send(bytes(65))], ids=["send-se", "immediate-se", "error"])
def test_only_solicited_events_and_errors_wake(stage, waker):
    c = stage.connect()
    for _ in range(3):
        c.post_receive(64)
    c.qp.recv_cq.arm(solicited_only=True)
    c.peer.send(rdmap.send(b"plain"), rdmap.send(bytes(8), Opcode.IMMEDIATE))
    c.qp.recv_cq.succeed(2)
    assert not c.qp.recv_cq.notified(QUIET_S)
    c.peer.send(waker)
    assert c.qp.recv_cq.notified()


@both_roles
@rows("RDMAP-5", "RDMAP-1")
def test_read_in_each_direction(stage, role):
    c = stage.connect(role)
    source, sink = c.register(pattern(5000), Access.REMOTE_READ), c.register(5000)
    request = Read(0, 2**63 - 1, 4990, source.rkey, source.iova + 10)
    c.peer.send(request.segment())
    c.peer.expect(request.response(pattern(4990, 10)))
    assert not c.qp.send_cq.poll() and not c.qp.recv_cq.poll() and not c.qp.events()

    c.qp.read(sink, 0x11223344, 2**40)
    request = Read.of(c.peer.receive())
    assert (request.size, request.source_stag, request.source_to) == (5000, 0x11223344, 2**40)
    c.peer.send(*request.response(pattern(5000)).split())
    wc = c.qp.send_cq.succeed()[0]
    assert (wc.opcode, wc.byte_len, sink.data) == (WcOp.READ, 5000, pattern(5000))


@rows("RDMAP-5")
@pytest.mark.parametrize("size", [0, 27, 29, 52])
def test_read_request_of_another_length(stage, size):
    stage.connect().check_refused(Segment(Opcode.READ_REQUEST, bytes(size), queue=1), "0/2/FF")


@rows("RDMAP-6")
def test_empty_read_is_not_checked(stage):
    c = stage.connect()
    for stag, to in (0, 0), (2**32 - 1, ONES), (c.register(8, Access.NONE).rkey, 0):
        request = Read(stag, to, 0, stag, to)
        c.peer.send(request.segment())
        assert c.peer.segments() == [request.response()]


def source_faults(c, stage, right):
    """Maps each way to misname 8 octets of source to its STag, TO and Terminate."""
    source, closed = c.register(16), c.register(16, Access.ALL & ~right)
    gone, foreign = c.register(16), Pd(stage.consumer, c.qp.context).register(16)
    gone.close()
    return {
        "key-octet": (source.rkey ^ 1, source.iova, "0/1/00"),
        "deregistered": (gone.rkey, gone.iova, "0/1/00"),
        "before": (source.rkey, source.iova - 8, "0/1/01"),
        "behind": (source.rkey, source.iova + 16, "0/1/01"),
        "no-right": (closed.rkey, closed.iova, "0/1/02"),
        "other-domain": (foreign.rkey, foreign.iova, "0/1/03"),
        "wrap": (source.rkey, ONES - 7, "0/1/04"),
    }


each_source_fault = pytest.mark.parametrize("fault", [
    "key-octet", "deregistered", "before", "behind", "no-right", "other-domain", "wrap"])


@rows("RDMAP-7", "RDMAP-16", "SEC-1", "SEC-2")
@each_source_fault
def test_read_of_a_bad_source(stage, fault):
    c = stage.connect()
    stag, to, cause = source_faults(c, stage, Access.REMOTE_READ)[fault]
    c.check_read_refused(rdmap.read(stag, to, 8), cause)


@rows("EXT-8", "SEC-2")
@each_source_fault
def test_atomic_on_a_bad_target(stage, fault):
    c = stage.connect()
    stag, to, cause = source_faults(c, stage, Access.REMOTE_ATOMIC)[fault]
    c.check_refused(rdmap.fetch_add(stag, to).segment(), cause)


@rows("RDMAP-7", "SEC-2")
@pytest.mark.parametrize(("offset", "size"), [(-1, 2), (0, 10001), (0, 2**32 - 1)])
def test_read_that_overlaps_an_edge_discloses_nothing(stage, offset, size):
    c = stage.connect()
    source = c.register(10000)
    c.check_read_refused(rdmap.read(source.rkey, source.iova + offset, size), "0/1/01")


@rows("RDMAP-8", "SEC-3", "RDMAP-17")
def test_source_deregistered_under_a_read(stage):
    stage.narrow()
    c = stage.connect()
    source = c.register(pattern(STALLING_SIZE))
    request = rdmap.read(source.rkey, source.iova, source.size)
    sent = c.peer.send(request.segment())
    assert not c.peer.silent(10)
    source.close()
    source.store(b"\xff" * source.size)
    parts, terminate = c.peer.until_terminate()
    data = b"".join(part.payload for part in parts)
    done = len(data)
    assert 0 < done < source.size and data == pattern(done)
    rest = replace(request, sink_to=request.sink_to + done, source_to=request.source_to + done,
                   size=request.size - done)
    assert terminate == rdmap.terminate("0/1/00", sent, rest)
    c.check_closed_after("0/1/00")


@rows("RDMAP-9")
@pytest.mark.parametrize("limit", [1, 3, MAX_READS])
def test_ord_and_ird_hold_exactly(stage, limit):
    stage.narrow()
    c = stage.connect(reads=limit, depth=256)
    c.check_ord(limit)
    c.check_ird(limit)


@rows("RDMAP-9")
def test_one_read_more_than_ird(stage):
    stage.narrow()
    c = stage.connect(reads=4)
    c.stall_responses()
    excess = c.peer.send(*[rdmap.read(1, 0, 0).segment()] * 4)
    c.qp.recv()
    c.qp.recv_cq.next()
    assert c.peer.until_terminate()[1] == rdmap.terminate("1/2/02", excess)
    c.check_closed_after("1/2/02")


@rows("RDMAP-9")
def test_read_with_ord_0_fails_locally(stage):
    c = stage.connect(reads=0)
    try:
        c.qp.read(c.register(8), 1, 0)
    except OSError:
        assert c.peer.silent()
    else:
        assert c.qp.send_cq.next().status == Status.LOC_QP_OP_ERR
        c.check_terminate("0/0/00")


@rows("RDMAP-10")
@pytest.mark.parametrize(("fault", "cause"), [
    ("stag", "1/1/00"), ("before", "1/1/01"), ("behind", "1/1/01"), ("short", "1/1/01"),
    ("twice-the-size", "1/1/01"), ("repeated", "1/1/01")])
def test_response_that_does_not_match_its_read(stage, fault, cause):
    c = stage.connect()
    sink, other = c.register(3 * 4096), c.register(4096)
    wr_id = c.qp.read(sink.sge(4096, 4096), 1, 0)
    good = Read.of(c.peer.receive()).response(b"\xff" * 4096)
    parts = good.but(last=False).split()
    c.peer.send(*(parts if fault in ("twice-the-size", "repeated") else parts[:1]))
    bad = c.peer.send({
        "stag": parts[1].but(stag=other.rkey, offset=other.iova),
        "before": parts[0].but(offset=good.offset - 1),
        "behind": parts[3].but(offset=parts[3].offset + 1),
        "short": parts[3].but(last=True),
        "twice-the-size": parts[0].but(offset=good.offset + 4096),
        "repeated": parts[0],
    }[fault])
    assert outcomes(c.qp.send_cq.take(1)) == [
        (wr_id, Status.BAD_RESP_ERR, Origin.LOCAL.vendor_err(cause))]
    c.check_terminate(cause, bad)
    assert sink.data[:4096] == sink.data[8192:] == other.data == bytes(4096)


@rows("RDMAP-10")
@pytest.mark.parametrize("payload", [b"", b"x"], ids=["empty", "data"])
def test_response_without_a_read(stage, payload):
    c = stage.connect()
    sink = c.register(8)
    c.check_refused(Read(sink.rkey, sink.iova, 1, 1, 0).response(payload), "0/2/06")
    assert sink.data == bytes(8)


@rows("RDMAP-11")
def test_reads_see_earlier_messages_and_are_answered_in_order(stage):
    c = stage.connect()
    memory = c.register(30000)
    c.qp.recv(memory.sge(20000))
    requests = [rdmap.read(memory.rkey, memory.iova + at, size)
                for at, size in ((0, 30000), (19999, 2), (0, 0), (5, 3000))]
    data = pattern(30000)
    c.peer.send(*rdmap.write(memory.rkey, memory.iova, data[:20000]).split(),
                *rdmap.send(data[20000:]).split(), *(request.segment() for request in requests))
    c.qp.recv_cq.succeed()
    assert memory.data == data
    for request in requests:
        c.peer.expect(request.response(data[request.source_to - memory.iova :][: request.size]))


@rows("RDMAP-12")
def test_requests_behind_a_read_start_at_once_and_complete_after_it(stage):
    c = stage.connect()
    sink, source = c.register(2000), c.register(b"data")
    posted = [c.qp.read(sink, 1, 0), c.qp.send(source), c.qp.write(source, 1, 0)]
    first, last = Read.of(c.peer.receive()).response(pattern(2000)).split()
    c.peer.expect(rdmap.send(b"data"))
    c.peer.expect(rdmap.write(1, 0, b"data"))
    c.peer.send(first)
    assert c.qp.send_cq.stays_empty()
    c.peer.send(last)
    assert [(wc.wr_id, wc.opcode) for wc in c.qp.send_cq.succeed(3)] == list(
        zip(posted, (WcOp.READ, WcOp.SEND, WcOp.WRITE), strict=True))


@rows("RDMAP-13")
@pytest.mark.parametrize("fenced", ["send", "write", "read"])
def test_fence_waits_for_reads_and_atomics_but_responses_flow(stage, fenced):
    c = stage.connect()
    memory = c.register(16)
    c.qp.read(memory.sge(0, 8), 1, 0)
    c.qp.fetch_add(memory.sge(8, 8), 1, 0, 1)
    getattr(c.qp, fenced)(memory, *(() if fenced == "send" else (1, 0)), flags=Flag.FENCE)
    read, atomic = Read.of(c.peer.receive()), rdmap.Atomic.of(c.peer.receive())
    for response in read.response(b"r" * 8), atomic.response(int.from_bytes(b"a" * 8)):
        c.peer.sync()
        assert c.peer.silent(QUIET_S / 3)
        c.peer.send(response)
    message = c.peer.receive()
    assert Read.of(message).size == 16 if fenced == "read" else message.payload == memory.data
    assert memory.data == b"r" * 8 + b"a" * 8


@rows("RDMAP-18")
@pytest.mark.parametrize("fault", ["key", "bounds", "domain"])
@pytest.mark.parametrize("opcode", ["send", "write"])
def test_local_fault_sends_a_terminate_in_place_of_the_message(stage, opcode, fault):
    c = stage.connect()
    good = c.register(b"good")
    source = Pd(stage.consumer, c.qp.context).register(8) if fault == "domain" else c.register(8)
    bad = Sge(source.iova, 8 + (fault == "bounds"), source.lkey ^ (fault == "key"))
    posted = [c.qp.send(good),
              getattr(c.qp, opcode)([good, bad], *(() if opcode == "send" else (1, 0))),
              c.qp.send(good)]
    vendor_err = Origin.LOCAL.vendor_err("0/0/00")
    assert outcomes(c.qp.send_cq.take(3)) == list(zip(
        posted, (Status.SUCCESS, Status.LOC_PROT_ERR, Status.FLUSH_ERR),
        (0, vendor_err, vendor_err), strict=True))
    c.peer.expect(rdmap.send(b"good"))
    c.check_terminate("0/0/00")


@rows("RDMAP-17")
def test_terminate_follows_a_whole_fpdu_and_ends_the_stream(stage):
    stage.narrow()
    c = stage.connect()
    write = c.qp.write(c.register(pattern(STALLING_SIZE)), 1, 0)
    assert not c.peer.silent(10)
    bad = c.peer.send(rdmap.write(0, 0, b"x"))
    assert outcomes(c.qp.send_cq.take(1)) == [
        (write, Status.FLUSH_ERR, Origin.LOCAL.vendor_err("1/1/00"))]
    # Unread octets must not turn the close into a reset, which would lose the Terminate.
    c.peer.send(*rdmap.send(pattern(5000)).split())
    parts, terminate = c.peer.until_terminate()
    assert terminate == rdmap.terminate("1/1/00", bad) and not parts[-1].last
    c.check_closed_after("1/1/00")


@rows("RDMAP-16")
def test_terminate_octets(stage):
    c = stage.connect()
    c.peer.send(rdmap.write(0x11223344, 0x1000, pattern(5)))
    assert c.peer.get(44) == bytes.fromhex(
        "00264147 00000000 00000002 00000001 00000000 1100c000"
        "0013c140 11223344 00000000 00001000 b40ac866")
