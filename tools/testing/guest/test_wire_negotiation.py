# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What MPA revision 2 negotiates: IRD and ORD, peer-to-peer mode and the RTR."""

import pytest

import mpa
import rdmap
from mpa import NOT_NEGOTIATED, Rtr
from rdmap import Read
from stage import MAX_READS
from verbs_abi import Cm

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows
each_rtr = pytest.mark.parametrize("kind", list(Rtr), ids=lambda kind: kind.name)
each_offer = pytest.mark.parametrize(("offer", "choice"), [
    (Rtr.ALL, Rtr.WRITE),
    (Rtr.WRITE | Rtr.READ, Rtr.WRITE),
    (Rtr.WRITE | Rtr.SEND, Rtr.WRITE),
    (Rtr.READ | Rtr.SEND, Rtr.READ),
    *((kind, kind) for kind in Rtr),
], ids=lambda kinds: kinds.name)


@rows("V2-4", "V2-7")
@pytest.mark.parametrize(("asked", "accepted", "answered"), [  # each as IRD, ORD
    ((16, 8), (8, 16), (8, 16)),
    ((16, 8), (2, 32), (8, 16)),
    ((16, 8), (32, 3), (32, 3)),
    ((0, 0), (0, 8), (0, 0)),
    ((300, 260), (8, 8), (MAX_READS, 8)),
    ((4, NOT_NEGOTIATED), (8, 8), (NOT_NEGOTIATED, 4)),
    ((NOT_NEGOTIATED, 4), (4, 8), (4, NOT_NEGOTIATED)),
    ((NOT_NEGOTIATED, NOT_NEGOTIATED), (4, 8), (NOT_NEGOTIATED, NOT_NEGOTIATED)),
], ids=str)
def test_limits_in_the_reply(stage, asked, accepted, answered):
    c = stage.incoming(mpa.request(ird=asked[0], ord=asked[1]))
    told = c.end.request.peer_ird, c.end.request.peer_ord
    assert told == tuple(min(value, MAX_READS) for value in asked)
    reply = c.complete_accept(ird=accepted[0], ord=accepted[1])
    assert (reply.ird, reply.ord) == answered


@rows("V2-4", "V2-7")
@pytest.mark.parametrize(("ird", "ord", "reads_out", "reads_in"),
                         [(3, 20, 3, 20), (NOT_NEGOTIATED, NOT_NEGOTIATED, 5, 6)])
def test_responder_keeps_the_limits(stage, ird, ord, reads_out, reads_in):
    stage.narrow()
    c = stage.incoming(mpa.request(ird=ird, ord=ord, rtr=Rtr.WRITE))
    c.complete_accept(ird=6, ord=5)
    c.check_ord(reads_out)
    c.check_ird(reads_in)


@rows("V2-5", "V2-7")
@pytest.mark.parametrize(("ird", "ord", "reads_out", "reads_in"), [
    (3, 20, 3, 20), (100, 1, 5, 1), (NOT_NEGOTIATED, NOT_NEGOTIATED, 5, 6)])
def test_initiator_keeps_the_limits(stage, ird, ord, reads_out, reads_in):
    stage.narrow()
    c = stage.outgoing(ird=6, ord=5)
    c.complete_connect(mpa.reply(ird=ird, ord=ord))
    c.check_ord(reads_out)
    c.check_ird(reads_in)


@rows("V2-4")
def test_initiator_is_told_the_limits_of_the_reply(stage):
    c = stage.outgoing(ird=16, ord=8)
    c.peer.send_startup(mpa.reply(ird=12, ord=7))
    event = c.end.expect(Cm.ESTABLISHED)
    assert (event.peer_ird, event.peer_ord) == (12, 7)


@rows("V2-5")
@pytest.mark.parametrize("rtr", [Rtr.NONE, Rtr.WRITE])
def test_reply_that_needs_too_much_ird(stage, rtr):
    c = stage.outgoing()
    c.peer.send_startup(mpa.reply(ord=MAX_READS + 1, rtr=rtr))
    c.peer.expect(rdmap.terminate("2/0/06"))
    assert c.peer.end() == "FIN"
    c.check_connect_failed()


@rows("V2-8")
def test_client_server_request_gets_no_rtr_bits(stage):
    c = stage.incoming(mpa.request(peer_to_peer=False, rtr=Rtr.ALL))
    reply = c.complete_accept()
    assert (reply.peer_to_peer, reply.rtr) == (False, Rtr.NONE)
    c.qp.recv()
    c.peer.send(rdmap.send())  # which must not be taken for an RTR
    c.qp.recv_cq.succeed()


@rows("V2-8")
@pytest.mark.parametrize("setting", [0, 1])
def test_client_server_reply_brings_no_rtr(stage, setting):
    stage.set("mpa/peer_to_peer", setting)
    c = stage.outgoing()
    request = c.peer.theirs
    assert (request.peer_to_peer, request.rtr) == (setting, Rtr.ALL if setting else Rtr.NONE)
    c.complete_connect(mpa.reply(peer_to_peer=False, rtr=Rtr.ALL))
    assert c.peer.silent()
    c.check_traffic()


@rows("V2-8")
def test_reply_repeats_peer_to_peer_whatever_the_setting(stage):
    stage.set("mpa/peer_to_peer", 0)
    c = stage.incoming(mpa.request(rtr=Rtr.ALL))
    assert c.complete_accept().peer_to_peer
    c.check_outbound()


@rows("V2-8", "V2-9", "V2-10")
@each_offer
def test_responder_picks_one_offered_rtr(stage, offer, choice):
    c = stage.incoming(mpa.request(rtr=offer))
    reply = c.complete_accept()
    assert (reply.peer_to_peer, reply.rtr) == (True, choice)
    c.check_outbound()


@rows("V2-9")
def test_responder_names_an_rtr_when_none_is_offered(stage):
    c = stage.incoming(mpa.request(peer_to_peer=True))
    reply = c.complete_accept()
    assert reply.peer_to_peer and len(reply.rtr) == 1
    c.check_outbound()


@rows("V2-10")
@each_offer
def test_initiator_opens_with_an_rtr_of_the_reply(stage, offer, choice):
    c = stage.outgoing()
    assert c.complete_connect(mpa.reply(rtr=offer)) == choice


@rows("V2-10")
def test_reply_without_any_rtr(stage):
    c = stage.outgoing()
    c.peer.send_startup(mpa.reply(peer_to_peer=True))
    c.peer.expect(rdmap.terminate("2/0/07"))
    assert c.peer.end() == "FIN"
    c.check_connect_failed()


@rows("V2-11", "MPA-17")
@each_rtr
def test_server_sends_first_once_the_rtr_is_in(stage, kind):
    c = stage.incoming(mpa.request(rtr=kind, ord=0))
    greeting, sink = c.register(b"hello"), c.post_receive(5)
    c.end.accept(ird=0)
    wr_id = c.qp.send(greeting)
    assert c.peer.receive_startup().ird == (kind == Rtr.READ)
    assert c.peer.silent()
    c.peer.send_rtr(kind)
    assert c.peer.expect(rdmap.send(b"hello")).msn == 1
    assert c.qp.send_cq.succeed()[0].wr_id == wr_id
    assert not c.qp.recv_cq.poll()

    assert c.peer.send(rdmap.send(b"again")).msn == (2 if kind == Rtr.SEND else 1)
    c.qp.recv_cq.succeed()
    assert sink.data == b"again"


@rows("V2-10", "V2-11")
@pytest.mark.parametrize("kind", [Rtr.SEND, Rtr.READ], ids=["SEND", "READ"])
def test_initiators_rtr_takes_an_msn_and_makes_no_completion(stage, kind):
    c = stage.outgoing()
    c.complete_connect(mpa.reply(rtr=kind))
    sink = c.register(2)
    posted = [c.qp.send(), c.qp.read(sink, 1, 0)]
    assert c.peer.expect(rdmap.send()).msn == (2 if kind == Rtr.SEND else 1)
    request = c.peer.receive()
    assert request.msn == (2 if kind == Rtr.READ else 1)
    c.peer.send(Read.of(request).response(b"ok"))
    assert [wc.wr_id for wc in c.qp.send_cq.succeed(2)] == posted
    assert sink.data == b"ok" and not c.qp.send_cq.poll()


@rows("V2-11", "RDMAP-9")
def test_read_rtr_counts_against_ord(stage):
    c = stage.outgoing(ord=1)
    c.peer.send_startup(mpa.reply(rtr=Rtr.READ, ird=1))
    c.end.expect(Cm.ESTABLISHED)
    c.qp.read(c.register(1), 1, 0)
    rtr = Read.of(c.peer.receive())
    assert c.peer.silent()
    c.peer.send(rtr.response())
    assert Read.of(c.peer.receive()).size == 1


@rows("V2-11", "PEER-7")
def test_ord_0_connects_to_a_responder_that_takes_only_a_read(stage):
    """The NFS client offers ORD 0, so the RTR needs a slot of its own."""
    c = stage.outgoing(ord=0)
    assert Rtr.READ in c.peer.theirs.rtr and c.peer.theirs.ord == 1
    assert c.complete_connect(mpa.reply(rtr=Rtr.READ, ird=1)) == Rtr.READ
    c.check_traffic()


def test_send_before_the_connection_is_refused(stage):
    c = stage.outgoing()
    with pytest.raises(OSError, match="Invalid argument"):
        c.qp.send()
    c.complete_connect(mpa.reply())
    c.check_traffic()
