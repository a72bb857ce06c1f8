# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Imitations of other iWARP implementations, after their Linux drivers. No adapter is run."""

import socket
import struct
import time
from dataclasses import dataclass, field
from typing import Any

import pytest

import mpa
import rdmap
from mpa import NOT_NEGOTIATED, Rtr
from rdmap import Opcode, Read, Segment, pattern
from stage import STALLING_SIZE, TIMESTAMP_OPTION
from verbs_abi import Cm, Status

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows
MIB = 1 << 20


@dataclass
class Habits:
    """What an implementation puts in its Request and Reply, and how its RTR looks."""

    request: dict[str, Any]
    reply: dict[str, Any]
    rtrs: dict[Rtr, Segment] = field(default_factory=dict)


CXGB4_READ = Read(1, 1, 0, 1, 1).segment()
IRDMA_READ = Read(0xABCD, 0, 0, 0x1234, 0).segment()
LIMITS_32 = {"ird": 32, "ord": 32}
HABITS = {
    "siw": Habits({"crc": False, "ird": 128, "ord": 128}, {"crc": False, "rtr": Rtr.WRITE}),
    "cxgb4": Habits({"rtr": Rtr.READ, **LIMITS_32}, {"rtr": Rtr.READ}, {Rtr.READ: CXGB4_READ}),
    "irdma": Habits({"rtr": Rtr.WRITE | Rtr.READ}, {"rtr": Rtr.READ},
                    {Rtr.WRITE: rdmap.write(0, 0), Rtr.READ: IRDMA_READ}),
    "qedr": Habits({"rtr": Rtr.ALL, **LIMITS_32}, {"rtr": Rtr.ALL}),
}
each_peer = pytest.mark.parametrize("name", HABITS)


def segments_received(peer):
    """TCP's count of the segments with data that have come."""
    info = peer.sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 160)
    return struct.unpack_from("=I", info, 152)[0]


def check_alone_in_one_segment(peer):
    assert peer.silent() and segments_received(peer) == 1


def check_bulk_fits(c, size):
    """Each FPDU fits one segment, and offsets rise without gaps."""
    assert c.largest_ulpdu(size) <= mpa.mulpdu(1460 - TIMESTAMP_OPTION)


@rows("PEER-1", "PEER-4", "PEER-6", "PEER-7", "PEER-8", "PEER-9", "PEER-11")
@each_peer
def test_imitated_initiator(stage, name):
    habits = HABITS[name]
    request = mpa.request(data=pattern(252), **habits.request)
    c = stage.incoming(request)
    greeting = c.register(b"hello")
    c.end.accept(pattern(252), ird=0, ord=128)
    c.qp.send(greeting)
    reply = c.peer.receive_startup()
    check_alone_in_one_segment(c.peer)
    assert (reply.enhanced, reply.markers, reply.reserved) == (True, False, 0)
    assert reply.peer_to_peer == request.peer_to_peer
    assert reply.rtr in request.rtr and len(reply.rtr) == request.peer_to_peer
    assert reply.ord <= request.ird and reply.ird >= request.ord
    if request.peer_to_peer:
        c.peer.send_rtr(reply.rtr, habits.rtrs.get(reply.rtr))
    else:
        c.check_inbound()
    c.end.expect(Cm.ESTABLISHED)
    c.peer.expect(rdmap.send(b"hello"))
    c.qp.send_cq.succeed()
    c.check_traffic()
    check_bulk_fits(c, MIB if name == "cxgb4" else MIB // 16)


@rows("PEER-1", "PEER-4", "PEER-6", "PEER-7", "PEER-8", "PEER-9", "PEER-11")
@each_peer
def test_imitated_responder(stage, name):
    habits = HABITS[name]
    c = stage.outgoing(pattern(252))
    request = c.peer.theirs
    check_alone_in_one_segment(c.peer)
    assert (request.enhanced, request.peer_to_peer, request.markers) == (True, True, False)
    assert request.reserved == 0 and NOT_NEGOTIATED not in (request.ird, request.ord)
    assert habits.reply["rtr"] in request.rtr
    assert c.complete_connect(mpa.reply(**habits.reply)) in habits.reply["rtr"]
    c.check_inbound()
    if name in ("cxgb4", "irdma"):
        check_bulk_fits(c, MIB if name == "cxgb4" else MIB // 16)


@rows("PEER-2")
def test_siws_flag_for_large_fpdus_is_neither_echoed_nor_obeyed(stage):
    c = stage.incoming(mpa.request(reserved=0x08, rtr=Rtr.WRITE))
    assert c.complete_accept().reserved == 0
    check_bulk_fits(c, 65536)
    c = stage.outgoing()
    c.complete_connect(mpa.reply(reserved=0x08))
    check_bulk_fits(c, 65536)


@rows("PEER-4")
def test_peer_that_rounds_its_ord_up_finds_room(stage):
    stage.narrow()
    c = stage.incoming(mpa.request(ord=5, rtr=Rtr.WRITE))
    assert c.complete_accept(ird=5).ird == 5
    c.check_ird(8)


@rows("PEER-4")
@pytest.mark.parametrize("split", [0, 10], ids=["whole", "cut"])
def test_fpdu_directly_behind_the_reply(stage, split):
    c = stage.outgoing()
    sink = c.post_receive(5)
    octets = c.peer.startup_octets(mpa.reply(data=b"odd")) + c.peer.frame(rdmap.send(b"early"))
    c.peer.put(octets[: len(octets) - split])
    assert c.end.expect(Cm.ESTABLISHED).private_data == b"odd"
    c.peer.put(octets[len(octets) - split :])
    c.qp.recv_cq.succeed()
    assert sink.data == b"early"


@rows("PEER-5")
@pytest.mark.parametrize("first", ["write", "response"])
def test_write_and_read_response_are_never_interleaved(stage, first):
    stage.narrow()
    c = stage.connect()
    source = c.register(pattern(STALLING_SIZE))
    request = rdmap.read(source.rkey, source.iova, source.size)
    steps = [(lambda: c.qp.write(source, 1, 0), rdmap.write(1, 0, source.data)),
             (lambda: c.peer.send(request.segment()), request.response(source.data))]
    if first == "response":
        steps.reverse()
    for start, _ in steps:
        start()
        assert not c.peer.silent(10)
    for _, message in steps:
        c.peer.expect(message)


@rows("PEER-5")
def test_empty_response_repeats_the_sink(stage):
    c = stage.connect()
    c.peer.send(Read(0x12345678, 0x1122334455667788, 0, 0, 0).segment())
    c.peer.expect(Segment(Opcode.READ_RESPONSE, stag=0x12345678, offset=0x1122334455667788))


@rows("PEER-6", "PEER-8")
def test_adapter_that_is_asked_for_markers(stage):
    stage.set("mpa/markers", 1)
    c = stage.incoming(mpa.request(**HABITS["cxgb4"].request))
    assert c.complete_accept(CXGB4_READ).markers
    c.check_traffic(5000)


@rows("PEER-9")
def test_irdma_answers_not_negotiated_in_both_fields(stage):
    c = stage.outgoing(ord=3)
    c.complete_connect(mpa.reply(rtr=Rtr.READ, ird=NOT_NEGOTIATED, ord=NOT_NEGOTIATED))
    c.check_ord(3)


@rows("PEER-10")
@pytest.mark.parametrize("opening", [CXGB4_READ, IRDMA_READ], ids=["cxgb4", "irdma"])
def test_revision_1_adapter_opens_with_an_empty_read(stage, opening):
    c = stage.incoming(mpa.request(revision=1))
    c.complete_accept(ird=0, ord=0)
    c.peer.send_rtr(Rtr.READ, opening)
    c.check_outbound()
    c.check_inbound()


@rows("PEER-10", "EXT-1")
def test_adapter_without_atomics(stage):
    c = stage.connect()
    c.qp.fetch_add(c.register(8), 1, 0, 1)
    c.peer.send(rdmap.terminate("0/2/06", c.peer.receive()))
    assert c.qp.send_cq.next().status == Status.REM_INV_REQ_ERR


@rows("PEER-11")
@pytest.mark.builtin_only
def test_qedrs_small_mss_on_a_jumbo_link(stage):
    stage.set_mtu(9000)
    stage.socket_options.append((socket.IPPROTO_TCP, socket.TCP_MAXSEG, 4120))
    for role in ("initiator", "responder"):
        assert stage.connect(role).largest_ulpdu(MIB // 4) == mpa.mulpdu(4120 - TIMESTAMP_OPTION)


@rows("PEER-12")
def test_unanswered_write_rtr_is_repeated_behind_the_consumers_send(stage):
    c = stage.outgoing()
    started = time.monotonic()
    assert c.complete_connect(mpa.reply(rtr=Rtr.WRITE)) == Rtr.WRITE
    c.qp.send()
    # On a slow guest, repeats come before the Send.
    opcodes = [c.peer.receive().opcode for _ in range(3)]
    assert sorted(opcodes) == [Opcode.WRITE, Opcode.WRITE, Opcode.SEND]
    assert time.monotonic() - started > 2.9
    c.qp.send_cq.succeed()
    assert c.peer.silent(0.4) and not c.qp.send_cq.poll()
    c.check_traffic()


@rows("PEER-12")
def test_write_rtr_is_not_repeated_once_the_peer_has_spoken(stage):
    c = stage.outgoing()
    # In one call with the Reply, since a slow guest could not answer within 100 ms.
    c.peer.put(c.peer.startup_octets(mpa.reply(rtr=Rtr.WRITE)) + c.peer.frame(rdmap.write(1, 0)))
    assert c.peer.receive_rtr() == Rtr.WRITE
    assert c.peer.silent(0.4)
