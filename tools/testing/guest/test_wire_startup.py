# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""MPA's Request and Reply: their form, private data, refusals and revisions."""

import errno
import socket
import time

import pytest

import mpa
import rdmap
import rig
from consumer import Consumer
from mpa import REPLY_KEY, REQUEST_KEY, Rtr
from peer import Peer
from rdmap import pattern
from stage import CONNECTION_LOST, MAX_READS, Connection
from verbs import QUIET_S, eventually, readable
from verbs_abi import Cm

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows


def malformed(key, other_key):
    """Frames that must be refused without another octet having to come."""
    return {
        "other-key": other_key + bytes.fromhex("40010000"),
        "key-off-by-a-bit": key[:-1] + bytes.fromhex("64 40010000"),
        "not-mpa": b"GET / HTTP/1.0\r\n\r\n\r\n",
        "revision-0": key + bytes.fromhex("40000000"),
        "revision-3": key + bytes.fromhex("40030000"),
        "513-octets": key + bytes.fromhex("40010201"),
        "short-enhanced": key + bytes.fromhex("50020002 0010"),
    }


BAD_REQUESTS = malformed(REQUEST_KEY, REPLY_KEY)
BAD_REPLIES = malformed(REPLY_KEY, REQUEST_KEY)


def trickle(peer, frame):
    """Sends a start-up frame in pieces that end inside each of its parts."""
    octets = peer.startup_octets(frame)
    for start, end in zip((0, 7, 17, 19, 22, 25), (7, 17, 19, 22, 25, None), strict=True):
        peer.put(octets[start:end])
        time.sleep(0.005)


def no_second_attempt(stage):
    return not readable(stage.server.fileno(), QUIET_S)


@rows("MPA-14", "MPA-3", "V2-1", "V2-9")
def test_default_request_octets(stage):
    c = stage.outgoing(b"hi", ird=16, ord=8)
    assert c.peer.theirs.encode() == REQUEST_KEY + bytes.fromhex("50020006 c010c008 6869")
    assert c.peer.silent()


@rows("MPA-14", "V2-2")
def test_revision_1_request_octets(stage):
    stage.set("mpa/revision", 1)
    stage.set("mpa/markers", 1)
    c = stage.outgoing(b"hi")
    assert c.peer.theirs.encode() == REQUEST_KEY + bytes.fromhex("c0010002 6869")
    c.complete_connect(mpa.reply(revision=1))
    c.check_traffic()


@rows("MPA-14", "V2-1")
def test_reply_octets_ignore_reserved_flags_and_r(stage):
    c = stage.incoming(mpa.request(ird=16, ord=8, reserved=0xF, reject=True))
    reply = c.complete_accept(private_data=b"ok", ird=8, ord=16)
    assert reply.encode() == REPLY_KEY + bytes.fromhex("50020006 00080010 6f6b")
    c.check_traffic()


@rows("MPA-14")
def test_reserved_flags_of_a_reply_are_ignored(stage):
    c = stage.outgoing()
    c.complete_connect(mpa.reply(reserved=0xF))
    c.check_traffic()


@rows("MPA-15", "V2-1")
@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_malformed_request_is_dropped_and_the_listener_serves_on(stage, name):
    errors = stage.watch("startup_errors")
    peer = stage.dial()
    peer.put(BAD_REQUESTS[name])
    peer.sock.settimeout(8)  # less than the wait for a Request
    peer.end()
    assert errors() == 1
    assert not stage.listener.has_event(0)
    stage.connect().check_traffic()


@rows("MPA-15", "V2-1")
@pytest.mark.parametrize("name", BAD_REPLIES)
def test_malformed_reply_fails_the_connect(stage, name):
    errors = stage.watch("startup_errors")
    c = stage.outgoing()
    c.peer.put(BAD_REPLIES[name])
    c.peer.end()
    c.check_connect_failed()
    assert errors() == 1
    assert not readable(stage.server.fileno(), 0)


@rows("MPA-15")
@pytest.mark.parametrize("how", ["FIN", "RST"])
def test_listener_outlives_callers_that_hang_up(stage, how):
    """Health checks, wrong keys and half frames, each closed at once."""
    for octets in (b"", BAD_REQUESTS["other-key"], mpa.request().encode()[:22]) * 10:
        peer = stage.dial()
        peer.put(octets)
        if how == "RST":
            peer.reset()
        peer.sock.close()
    assert not stage.listener.has_event()
    stage.connect().check_traffic()


@rows("MPA-15", "V2-3")
@pytest.mark.parametrize("how", ["FIN", "RST"])
def test_half_a_reply_and_a_close_has_one_outcome(stage, how):
    c = stage.outgoing()
    c.peer.put(mpa.reply().encode()[:18])
    c.peer.hang_up(how)
    assert c.end.event().kind in (Cm.CONNECT_ERROR, Cm.REJECTED)
    assert not c.end.has_event()
    assert no_second_attempt(stage)


@pytest.mark.parametrize("how", ["FIN", "RST"])
def test_caller_leaves_before_the_consumer_decides(stage, how):
    c = stage.incoming(mpa.request(rtr=Rtr.WRITE))
    c.peer.hang_up(how)
    time.sleep(QUIET_S)
    try:
        c.end.accept()
    except OSError:
        assert not c.end.has_event()
    else:
        c.end.expect(Cm.ESTABLISHED)
        c.end.expect(Cm.DISCONNECTED)
    stage.connect().check_traffic()


@rows("MPA-16", "V2-1")
@pytest.mark.parametrize("revision", [1, 2])
@pytest.mark.parametrize("size", [0, 1, 255])
def test_private_data_in_both_roles(stage, revision, size):
    theirs, ours = pattern(size, 1), pattern(size, 2)
    peer = stage.dial()
    trickle(peer, mpa.request(revision=revision, data=theirs))
    c = stage.take_request(peer)
    assert c.end.request.private_data == theirs
    assert c.complete_accept(private_data=ours).data == ours
    c.check_traffic()

    stage.set("mpa/revision", revision)
    c = stage.outgoing(ours)
    assert c.peer.theirs.data == ours
    trickle(c.peer, mpa.reply(revision=revision, data=theirs))
    assert c.end.expect(Cm.ESTABLISHED).private_data == theirs
    c.check_traffic()


TOO_LONG = pytest.mark.parametrize(("revision", "size"), [(1, 256), (1, 512), (2, 257), (2, 508)])


@rows("MPA-16", "V2-1", "V2-2")
@TOO_LONG
def test_request_too_long_for_the_consumer_is_rejected(stage, revision, size):
    peer = stage.dial()
    trickle(peer, mpa.request(revision=revision, data=pattern(size)))
    reply = peer.receive_startup()
    assert (reply.key, reply.reject, reply.enhanced) == (REPLY_KEY, True, revision == 2)
    assert peer.end() == "FIN"
    assert not stage.listener.has_event(0)


@rows("MPA-16", "V2-12")
@TOO_LONG
def test_reply_too_long_for_the_consumer_fails_the_connect(stage, revision, size):
    stage.set("mpa/revision", revision)
    c = stage.outgoing()
    c.peer.send_startup(mpa.reply(revision=revision, data=pattern(size), markers=size == 508))
    if revision == 2:
        c.peer.expect(rdmap.terminate("2/0/05"))
    c.peer.end()
    c.check_connect_failed()


@rows("MPA-17")
def test_no_reply_before_the_whole_request_and_the_decision(stage):
    request = mpa.request(data=b"abc")
    peer = stage.dial()
    peer.put(request.encode()[:-1])
    assert peer.silent() and not stage.listener.has_event(0)
    peer.put(b"c")
    c = stage.take_request(peer)
    assert peer.silent()
    assert c.accept().key == REPLY_KEY


@rows("MPA-17", "V2-8")
@pytest.mark.parametrize("revision", [1, 2])
def test_responder_waits_for_a_whole_first_fpdu(stage, revision):
    c = stage.incoming(mpa.request(revision=revision, markers=True))
    greeting = c.register(b"hello")
    c.post_receive()
    c.end.accept()
    c.qp.send(greeting)
    c.peer.receive_startup()
    first = c.peer.frame(rdmap.send(b"first"))
    c.peer.put(first[:-1])
    assert c.peer.silent() and not c.qp.send_cq.poll()
    c.peer.put(first[-1:])
    c.peer.expect(rdmap.send(b"hello"))
    c.qp.send_cq.succeed()


@rows("MPA-17")
@pytest.mark.parametrize("rtr", [Rtr.NONE, Rtr.WRITE])
def test_bad_crc_in_the_first_fpdu_gets_no_terminate(stage, rtr):
    c = stage.incoming(mpa.request(rtr=rtr))
    c.accept()
    c.peer.tx.crc = False
    c.peer.send(rdmap.write(1, 0))
    c.peer.end()
    c.peer.sock.close()
    c.end.expect(Cm.ESTABLISHED)
    c.end.expect(Cm.DISCONNECTED)


@rows("MPA-17")
def test_caller_lost_before_its_rtr(stage):
    c = stage.incoming(mpa.request(rtr=Rtr.WRITE))
    c.accept()
    c.peer.reset()
    c.end.expect(Cm.ESTABLISHED)
    c.check_ended(CONNECTION_LOST)


@rows("MPA-18", "V2-2", "V2-6")
@pytest.mark.parametrize("revision", [1, 2])
def test_rejection_is_one_reply_and_a_fin(stage, revision):
    rejects = stage.watch("rejects_sent")
    c = stage.incoming(mpa.request(revision=revision))
    c.end.reject(b"no")
    reply = c.peer.receive_startup()
    assert (reply.key, reply.reject, reply.data) == (REPLY_KEY, True, b"no")
    assert (reply.revision, reply.enhanced) == (revision, revision == 2)
    assert c.peer.end() == "FIN"
    assert rejects() == 1


@rows("MPA-18")
def test_request_destroyed_undecided_is_rejected(stage):
    c = stage.incoming(mpa.request())
    c.qp.close()
    c.end.close()
    assert c.peer.receive_startup().reject
    assert c.peer.end() == "FIN"


@rows("MPA-18", "V2-3", "V2-6")
@pytest.mark.parametrize("terms", [{"revision": 1}, {"ird": 8, "ord": 200}], ids=["1", "2"])
def test_rejection_reaches_the_initiator(stage, terms):
    rejects = stage.watch("rejects_received")
    c = stage.outgoing()
    c.peer.send_startup(mpa.reply(reject=True, data=b"no", **terms))
    c.peer.fin()
    event = c.end.expect(Cm.REJECTED)
    assert (event.status, event.private_data) == (-errno.ECONNREFUSED, b"no")
    c.peer.end()
    assert no_second_attempt(stage) and rejects() == 1


def test_connect_to_a_closed_port_is_refused(stage):
    end = stage.consumer.resolve((stage.far.address, 9), stage.link.address)
    end.create_qp()
    end.connect()
    assert end.expect(Cm.REJECTED).status == -errno.ECONNREFUSED


@rows("V2-1", "V2-2")
@pytest.mark.parametrize(
    "terms", [{"revision": 1}, {"revision": 1, "reserved": 0x10}, {"enhanced": False}],
    ids=["revision-1", "revision-1-with-s", "revision-2-without-s"])
def test_unenhanced_request_is_served_unenhanced(stage, terms):
    request = mpa.request(data=b"\xc0\x10\xc0\x08", **terms)
    c = stage.incoming(request)
    event = c.end.request
    assert (event.private_data, event.peer_ird, event.peer_ord) == (
        request.data, MAX_READS, MAX_READS)
    reply = c.complete_accept(private_data=b"ok")
    assert (reply.enhanced, reply.data) == (False, b"ok") and reply.revision <= request.revision
    c.check_traffic()


@rows("V2-3")
def test_revision_1_responder_closes_on_an_enhanced_request(stage):
    stage.set("mpa/revision", 1)
    peer = stage.dial()
    peer.send_startup(mpa.request(rtr=Rtr.WRITE))
    peer.end()
    assert not stage.listener.has_event(0)
    c = stage.incoming(mpa.request(revision=1))
    assert c.complete_accept().revision == 1
    c.check_traffic()


@rows("V2-3")
@pytest.mark.parametrize("how", ["FIN", "RST"])
def test_close_without_a_reply_brings_a_revision_1_request(stage, how):
    fallbacks = stage.watch("revision_fallbacks")
    first = stage.outgoing(b"hi")
    first.peer.hang_up(how)
    c = Connection(stage.answer(), first.end)
    assert c.peer.theirs == mpa.request(revision=1, data=b"hi")
    c.complete_connect(mpa.reply(revision=1))
    c.check_traffic()
    assert fallbacks() == 1


@rows("V2-3")
@pytest.mark.parametrize("revision", [1, 2])
def test_revision_1_request_is_never_repeated(stage, revision):
    stage.set("mpa/revision", revision)
    c = stage.outgoing()
    c.peer.reset()
    if revision == 2:
        stage.answer().reset()
    c.check_connect_failed(Cm.REJECTED)
    assert no_second_attempt(stage)


@rows("V2-1", "V2-3")
@pytest.mark.parametrize("reserved", [0, 0x10], ids=["plain", "with-s"])
def test_revision_1_reply_is_taken_unenhanced(stage, reserved):
    c = stage.outgoing()
    c.peer.send_startup(mpa.reply(revision=1, reserved=reserved, data=b"\x80\x08\x80\x08"))
    assert c.end.expect(Cm.ESTABLISHED).private_data == b"\x80\x08\x80\x08"
    assert c.peer.silent()
    c.check_traffic()


def test_settings_spare_live_connections(stage):
    c = stage.connect(crc=False)
    for setting, value in {"crc": 0, "markers": 1, "revision": 1, "peer_to_peer": 0}.items():
        stage.set(f"mpa/{setting}", value)
    c.check_traffic(2000)


def test_connections_are_counted(stage):
    connects, accepts = stage.watch("connects"), stage.watch("accepts")
    for role in ("initiator", "responder", "responder"):
        stage.connect(role)
    assert eventually(lambda: (connects(), accepts()) == (1, 2))


def test_wildcard_listeners_hear_only_their_own_namespace(stage):
    """The two interfaces have the same index and the same address."""
    listeners = {}
    for ns in ("one", "two"):
        stage.enter_context(rig.new_namespace(ns))
        rig.sh("ip link add twin index 77 up type dummy; ip address add 10.3.0.1/24 dev twin", ns)
        stage.enter_context(rig.Link(f"weft-{ns}", "twin", "10.3.0.1", ns))
    consumer = stage.enter_context(Consumer())
    for ns in ("one", "two"):
        with rig.namespace(ns):
            listeners[ns] = consumer.listen("0.0.0.0")

    for ns, other in ("one", "two"), ("two", "one"):
        with rig.namespace(ns):
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("10.3.0.1", listeners[other].address[1]))
            sock = socket.create_connection(("10.3.0.1", listeners[ns].address[1]))
        peer = Peer(stage.enter_context(sock))
        peer.send_startup(mpa.request())
        c = Connection(peer, listeners[ns].next())
        c.end.create_qp()
        c.complete_accept()
        c.check_traffic()
