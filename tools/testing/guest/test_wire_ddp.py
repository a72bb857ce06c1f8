# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""DDP: segmentation, placement, delivery, and the checks that come before them."""

import pytest

import rdmap
from rdmap import ONES, Opcode, Read, pattern
from stage import Origin, both_roles, outcomes
from verbs import Pd, eventually
from verbs_abi import Access, Sge, Status

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows


@rows("DDP-1", "RDMAP-1")
def test_reserved_bits_and_fields_are_ignored(stage):
    c = stage.connect()
    target, sink = c.register(4), c.post_receive(4)
    c.peer.send(*(
        segment.but(ddp_reserved=0xF, rdmap_reserved=0x3)
        for segment in (rdmap.write(target.rkey, target.iova, b"abcd"),
                        rdmap.send(b"efgh", invalidate=target.rkey))
    ))
    assert c.qp.recv_cq.succeed()[0].flags == 0
    assert (target.data, sink.data) == (b"abcd", b"efgh")


@both_roles
@rows("DDP-2", "DDP-3", "DDP-5")
def test_messages_leave_in_order_and_each_queue_counts_its_own(stage, role):
    c = stage.connect(role)
    source, sink = c.register(pattern(9000)), c.register(8)
    scattered = [source.sge(0, 1), source.sge(1, 0), source.sge(1, 5000), source.sge(5001)]
    for _ in range(3):
        c.qp.send(scattered, invalidate=0x11223344)
        c.qp.write(scattered, 0x55667788, 2**32 - 3000)
        c.qp.read(sink, 1, 0)
    for msn in (1, 2, 3):
        assert c.peer.expect(rdmap.send(source.data, Opcode.SEND_INV, 0x11223344)).msn == msn
        c.peer.expect(rdmap.write(0x55667788, 2**32 - 3000, source.data))
        request = c.peer.receive()
        assert (request.queue, request.msn) == (1, msn)


@rows("DDP-4")
def test_empty_message_is_one_segment(stage):
    c = stage.connect()
    c.qp.write((), 0, ONES)
    c.qp.send(c.register(8).sge(0, 0))
    assert c.peer.segments() == [rdmap.write(0, ONES)]
    assert c.peer.segments() == [rdmap.send().but(msn=1)]
    c.qp.send_cq.succeed(2)


@rows("DDP-4", "RDMAP-3")
def test_empty_tagged_message_is_not_checked(stage):
    c = stage.connect()
    closed = c.register(8, Access.NONE)
    for stag in (0, 2**32 - 1, closed.rkey):
        c.peer.send(rdmap.write(stag, 0), rdmap.write(stag, ONES))
    c.qp.read((), 1, 0)
    c.peer.send(Read.of(c.peer.receive()).response().but(stag=0xBAD, offset=ONES))
    c.qp.send_cq.succeed()
    c.check_traffic()


@rows("DDP-4", "DDP-5")
def test_empty_last_segment_is_accepted(stage):
    c = stage.connect()
    target, sink, fetched = c.register(8), c.post_receive(8), c.register(8)
    c.qp.read(fetched, 1, 0)
    data = pattern(8)
    for message in (rdmap.write(target.rkey, target.iova, data), rdmap.send(data),
                    Read.of(c.peer.receive()).response(data)):
        c.peer.send(message.but(last=False), message.but(payload=b"", offset=message.offset + 8))
    assert c.qp.recv_cq.succeed()[0].byte_len == 8
    c.qp.send_cq.succeed()
    assert target.data == sink.data == fetched.data == data


@rows("DDP-5")
def test_delivery_waits_for_the_last_segment_and_happens_once(stage):
    c = stage.connect()
    sink = c.post_receive(4000)
    c.post_receive()
    *first, last = rdmap.send(pattern(3000)).split()
    c.peer.send(*first)
    assert c.qp.recv_cq.stays_empty()
    c.peer.send(last)
    assert c.qp.recv_cq.succeed()[0].byte_len == 3000
    assert sink.data == pattern(3000) + bytes(1000) and c.qp.recv_cq.stays_empty()


@rows("DDP-6", "DDP-5")
def test_each_segment_is_placed_by_its_own_offset(stage):
    c = stage.connect()
    target, sink, fetched = (c.register(400) for _ in range(3))
    c.qp.recv([sink.sge(0, 150), sink.sge(150, 1), sink.sge(151)])
    c.qp.read(fetched, 1, 0)
    data = pattern(400)
    for message in (rdmap.write(target.rkey, target.iova, data), rdmap.send(data),
                    Read.of(c.peer.receive()).response(data)):
        parts = message.split(100)
        c.peer.send(*(parts[n] for n in (2, 0, 1, 3)))
    assert c.qp.recv_cq.succeed()[0].byte_len == 400
    c.qp.send_cq.succeed()
    assert target.data == sink.data == fetched.data == data


@rows("DDP-7", "SEC-2")
@pytest.mark.parametrize(
    "fault", ["zero", "unknown", "key-octet", "deregistered", "read-only", "local-only"])
def test_write_with_a_bad_stag(stage, fault):
    c = stage.connect()
    access = {"read-only": Access.ALL & ~Access.REMOTE_WRITE, "local-only": Access.LOCAL_WRITE}
    target = c.register(8, access.get(fault, Access.ALL))
    stag = {"zero": 0, "unknown": target.rkey ^ 0x5A5A5A00, "key-octet": target.rkey ^ 1,
            "local-only": target.lkey}.get(fault, target.rkey)
    if fault == "deregistered":
        # Used first, so that a remembered translation would show.
        c.peer.send(rdmap.write(stag, target.iova, bytes(8)))
        c.peer.sync()
        target.close()
    c.check_refused(rdmap.write(stag, target.iova, b"x"), "1/1/00")
    assert target.data == bytes(8)


@rows("DDP-8", "SEC-2")
@pytest.mark.parametrize(("offset", "size"), [(-1, 2), (99, 2), (100, 1), (0, 101), (2**32, 1)])
def test_write_out_of_bounds(stage, offset, size):
    c = stage.connect()
    target = c.register(100)
    c.peer.send(rdmap.write(target.rkey, target.iova, pattern(100)))
    c.check_refused(rdmap.write(target.rkey, target.iova + offset, b"\xff" * size), "1/1/01")
    assert target.data == pattern(100)


@rows("DDP-9", "SEC-1")
def test_write_to_another_domain(stage):
    c = stage.connect()
    target = Pd(stage.consumer, c.qp.context).register(8)
    c.check_refused(rdmap.write(target.rkey, target.iova, b"x"), "1/1/02")
    assert target.data == bytes(8)


@rows("DDP-10")
def test_write_whose_offset_wraps(stage):
    c = stage.connect()
    target = c.register(4096, iova=64)
    c.check_refused(rdmap.write(target.rkey, ONES - 3, pattern(100)), "1/1/03")
    assert target.data == bytes(4096)


@rows("DDP-11")
@pytest.mark.parametrize("version", [0, 2, 3])
@pytest.mark.parametrize(("tagged", "cause"), [(True, "1/1/04"), (False, "1/2/06")])
def test_other_ddp_version(stage, version, tagged, cause):
    c = stage.connect()
    sink = c.post_receive(8)
    message = rdmap.write(sink.rkey, sink.iova, b"x") if tagged else rdmap.send(b"x")
    c.check_refused(message.but(ddp_version=version), cause)
    assert sink.data == bytes(8)


@rows("DDP-12")
@pytest.mark.parametrize("queue", [4, 256, 2**32 - 1])
def test_unknown_queue(stage, queue):
    c = stage.connect()
    c.post_receive()
    c.check_refused(rdmap.send(b"x").but(queue=queue), "1/2/01")


@rows("DDP-12", "DDP-3")
@pytest.mark.parametrize("msn", [0, 1, 2**31 + 2])
@pytest.mark.parametrize("message", [rdmap.send(), rdmap.read(1, 0, 0).segment()],
                         ids=["send", "read"])
def test_msn_outside_the_window(stage, message, msn):
    c = stage.connect()
    c.check_inbound()
    c.peer.sync()
    c.post_receive()
    c.check_refused(message.but(msn=msn), "1/2/03")
    assert c.qp.recv_cq.next().status != Status.SUCCESS


@rows("DDP-12")
def test_send_without_a_receive_holds_the_stream(stage):
    holds = stage.watch("rx_holds")
    c = stage.connect()
    target, sink = c.register(5), c.register(5000)
    c.peer.send(*rdmap.send(pattern(5000)).split(), rdmap.write(target.rkey, target.iova, b"after"),
                rdmap.send(b"next"))
    assert eventually(holds)
    c.check_outbound()
    assert target.data == bytes(5)
    c.qp.recv(sink)
    c.qp.recv_cq.succeed()
    assert eventually(lambda: holds() == 2)
    assert (sink.data, target.data) == (pattern(5000), b"after")
    c.qp.recv(sink)
    assert c.qp.recv_cq.succeed()[0].byte_len == 4


@rows("DDP-12", "MPA-13")
def test_held_send_is_delivered_though_a_fin_follows_it(stage):
    c = stage.connect()
    sink = c.register(4)
    c.peer.send(rdmap.send(b"last"))
    c.peer.fin()
    assert c.peer.silent()
    c.qp.recv(sink)
    c.qp.recv_cq.succeed()
    assert sink.data == b"last"
    c.check_ended(0)


@rows("DDP-13")
@pytest.mark.parametrize(("offset", "size", "cause"), [
    (101, 1, "1/2/04"), (2**32 - 1, 2, "1/2/04"), (0, 101, "1/2/05"), (99, 2, "1/2/05")])
def test_send_beyond_its_buffer(stage, offset, size, cause):
    c = stage.connect()
    sink = c.register(100)
    hit, spared = c.qp.recv(sink), c.qp.recv(sink)
    c.check_refused(rdmap.send(b"\xff" * size).but(offset=offset), cause)
    vendor_err = Origin.LOCAL.vendor_err(cause)
    assert outcomes(c.qp.recv_cq.take(2)) == [
        (hit, Status.LOC_LEN_ERR, vendor_err), (spared, Status.FLUSH_ERR, vendor_err)]
    assert sink.data == bytes(100)


@rows("DDP-14", "RDMAP-17")
def test_everything_after_a_fault_is_dropped_silently(stage):
    sent = stage.watch("terminates_sent")
    c = stage.connect()
    sink = c.post_receive(8)
    good, bad = rdmap.write(sink.rkey, sink.iova, b"x"), rdmap.write(0, 0, b"x")
    c.peer.send(bad, good, rdmap.send(b"x"), rdmap.send().but(queue=9),
                rdmap.read(1, 0, 0).segment())
    c.peer.expect(rdmap.terminate("1/1/00", bad))
    c.check_closed_after("1/1/00")
    assert c.qp.recv_cq.next().status == Status.FLUSH_ERR
    assert sink.data == bytes(8) and sent() == 1


@rows("DDP-14")
@pytest.mark.parametrize(("tagged", "size"), [(True, 0), (True, 1), (True, 13), (False, 14),
                                              (False, 17)])
def test_segment_shorter_than_its_header(stage, tagged, size):
    c = stage.connect()
    c.post_receive()
    header = (rdmap.write(1, 0) if tagged else rdmap.send().but(msn=1)).header
    c.peer.put(c.peer.tx.frame(header[:size]))
    c.check_terminate("0/2/FF")
    assert c.qp.recv_cq.next().status == Status.FLUSH_ERR


@pytest.mark.parametrize("fault", ["key", "bounds", "read-only"])
def test_receive_with_a_bad_buffer(stage, fault):
    c = stage.connect()
    sink = c.register(8, Access.NONE if fault == "read-only" else Access.LOCAL_WRITE)
    wr_id = c.qp.recv(Sge(sink.iova + (fault == "bounds"), 8, sink.lkey ^ (fault == "key")))
    c.check_refused(rdmap.send(pattern(8)), "1/0/00")
    assert outcomes(c.qp.recv_cq.take(1)) == [
        (wr_id, Status.LOC_PROT_ERR, Origin.LOCAL.vendor_err("1/0/00"))]
    assert sink.data == bytes(8)
