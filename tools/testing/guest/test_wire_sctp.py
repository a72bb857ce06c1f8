# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""DDP over SCTP against the scripted peer: associations, chunks and sessions."""

import errno
import resource
import socket
import struct
import time
from contextlib import contextmanager, suppress

import pytest

import mpa
import rdmap
import rig
import sctp
from mpa import Rtr
from peer import RTR_MESSAGES, deafen
from rdmap import Read, pattern
from sctp import CONTROL, SEGMENT, Chunk, Code, SctpStage, Session, control
from stage import CONNECTION_LOST, both_roles
from verbs_abi import Cm, Flag, Status

pytestmark = [pytest.mark.kernels("6.12", "debug"), pytest.mark.builtin_only, pytest.mark.tidy]
rows = pytest.mark.rows
once = pytest.mark.kernels("6.12")

MAX_UNDECIDED = 128
MAX_STRANGERS = 1024
# The IP header, SCTP's and a DATA chunk's.
OVERHEAD = 20 + 12 + 16


@pytest.fixture
def stage(stage_links):
    sctp.choose(stage_links[0])
    with SctpStage(*stage_links) as made:
        yield made


def check_ended_for_a_fault(connection, errors):
    assert connection.peer.end() == "FIN"
    connection.check_ended(CONNECTION_LOST)
    assert errors() == 1


# Associations


@rows("SCTP-1")
@both_roles
def test_adaptation_is_indicated(stage, role):
    connection = stage.connect(role)
    assert connection.peer.association.adaptation == 1
    connection.check_traffic()


@rows("SCTP-1")
@pytest.mark.parametrize("adaptation", [0, 2], ids=["none", "another"])
def test_caller_without_the_adaptation_is_aborted(stage, adaptation, kernel_log):
    stage.adaptation, errors = adaptation, stage.watch("startup_errors")
    # The abort can be so quick that it fails the connect.
    with suppress(ConnectionResetError):
        assert stage.dial().association.end() == "ABORT"
    assert errors() == 1 and not stage.listener.has_event()
    assert "it has no DDP adaptation" in kernel_log.read()


@rows("SCTP-1")
@pytest.mark.parametrize("adaptation", [0, 2], ids=["none", "another"])
def test_connect_to_a_service_without_the_adaptation_fails(stage, adaptation, kernel_log):
    stage.adaptation = adaptation
    end = stage.consumer.resolve(stage.server.getsockname(), stage.link.address)
    end.create_qp()
    end.connect()
    assert end.expect(Cm.CONNECT_ERROR).status == -errno.EPROTO
    assert "has no DDP adaptation" in kernel_log.read()
    association = sctp.Association(stage.enter_context(stage.server.accept()[0]))
    association.end()
    assert not association.inbox


def test_connect_to_a_port_without_a_listener_is_refused(stage):
    end = stage.consumer.resolve((stage.far.address, 9), stage.link.address)
    end.create_qp()
    end.connect()
    assert end.expect(Cm.REJECTED).status == -errno.ECONNREFUSED


@rows("SCTP-2")
@pytest.mark.parametrize(("role", "count"), [("initiator", 1), ("responder", 256)])
def test_stream_counts_are_equal(stage, role, count):
    stage.streams = (1000, 2000)
    assert stage.connect(role).peer.association.stream_counts() == (count, count)


@rows("SCTP-2")
def test_chunk_on_a_stream_without_a_twin_aborts_the_association(stage):
    stage.streams = (4, 2)
    connection = stage.connect()
    Session(connection.peer.association, 2).send_startup(mpa.request())
    connection.check_ended(CONNECTION_LOST)
    assert connection.peer.association.end() == "ABORT"


@rows("SCTP-2", "SCTP-11")
def test_streams_of_one_association_have_their_own_domains_and_ends(stage):
    first = stage.connect()
    intruder, leaver, last = (stage.beside(first.peer, stream) for stream in (1, 7, 15))
    for connection in (last, intruder, first, leaver):
        connection.check_traffic(3000)

    target = first.register(8)
    refused = intruder.peer.send(rdmap.write(target.rkey, target.iova, b"intruder"))
    intruder.peer.expect(rdmap.terminate("1/1/02", refused))
    leaver.peer.fin()
    for connection in (intruder, leaver):
        assert connection.peer.end() == "FIN"
        connection.end.expect(Cm.DISCONNECTED)
    assert target.data == bytes(8)
    for connection in (first, last):
        connection.check_traffic()


def test_stream_without_a_receive_holds_up_no_other(stage):
    held = stage.connect()
    other = stage.beside(held.peer, 1)
    held.peer.send(rdmap.send(b"first"), rdmap.send(b"second"))
    other.check_traffic()
    sinks = [held.post_receive(5), held.post_receive(6)]
    held.qp.recv_cq.succeed(2)
    assert [sink.data for sink in sinks] == [b"first", b"second"]


def test_streams_share_a_full_send_buffer(stage):
    size = 1 << 20
    first = stage.connect()
    connections = [first, stage.beside(first.peer, 1)]
    for connection in connections:
        connection.qp.write(connection.register(pattern(size)), 1, 0)
    for connection in reversed(connections):
        connection.peer.expect(rdmap.write(1, 0, pattern(size)))
        connection.qp.send_cq.succeed()


@rows("SCTP-11")
@pytest.mark.parametrize("how", ["abort", "shutdown"])
def test_loss_of_the_association_reaches_every_consumer(stage, how):
    sent = stage.watch("terminates_sent")
    first = stage.connect()
    connections = [first, stage.beside(first.peer, 1), stage.beside(first.peer, 2)]
    association = first.peer.association
    association.abort() if how == "abort" else association.sock.shutdown(socket.SHUT_WR)
    for connection in connections:
        connection.check_ended(CONNECTION_LOST)
    assert not sent()


@rows("SCTP-11")
def test_restart_of_the_association_is_a_loss(stage):
    connection = stage.connect()
    port = connection.peer.sock.getsockname()[1]
    with dropping_output(stage.far):
        connection.peer.association.abort()
    with stage._socket() as again:
        again.bind((stage.far.address, port))
        again.connect_ex(stage.listener.address)
        connection.check_ended(CONNECTION_LOST)


@rows("SCTP-11")
def test_wildcard_listener_offers_one_address_and_follows_the_interface(stage):
    port = stage.consumer.listen("0.0.0.0").address[1]
    later = "10.2.0.77"

    def paths(address):
        with stage._socket() as sock:
            refused = sock.connect_ex((address, port))
            return 0 if refused else sctp.Association(sock).nr_paths()

    rig.sh(f"ip address add {later}/24 dev {stage.link.netdev}")
    stage.callback(rig.sh, f"ip address delete {later}/24 dev {stage.link.netdev}")
    assert rig.wait_for(lambda: paths(later)) == paths(stage.link.address) == 1


@once
def test_association_without_a_connection_is_shut_down(stage):
    """Initiates that no consumer accepts do not keep it open."""
    association, start = stage.dial().association, time.monotonic()
    for stream in range(8):
        refused = Session(association, stream)
        refused.send_control(Code.INITIATE, bytes(300))
        assert refused.end() == "FIN"
        time.sleep(max(start + stream + 1 - time.monotonic(), 0))
    assert association.end() == "SHUTDOWN"
    assert 9 < time.monotonic() - start < 17


@once
@pytest.mark.stock_only
def test_oldest_silent_association_makes_room(stage):
    stage.callback(resource.setrlimit, resource.RLIMIT_NOFILE,
                   resource.getrlimit(resource.RLIMIT_NOFILE))
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    proven, overflows = stage.connect(), stage.watch("startup_overflows")
    start = time.monotonic()
    oldest = stage.dial()
    for _ in range(MAX_STRANGERS):
        stage.dial()
    # On a slow host, the first ones have been shut down for idling by now.
    if time.monotonic() - start > 9:
        pytest.skip("the host is too slow to reach the limit")
    assert oldest.association.end() == "ABORT" and overflows() >= 1
    proven.check_traffic()
    stage.connect().check_traffic()


@pytest.mark.kernels("6.12", "7.3")
@pytest.mark.stock_only
@pytest.mark.parametrize(("role", "kind"), [
    ("initiator", "cookie-echo"), ("responder", "cookie-ack"), ("responder", "data"),
])
def test_set_up_gets_over_a_lost_packet(stage, role, kind):
    with dropping_output(stage.link, f"sctp chunk {kind} exists numgen inc mod 1000 0"):
        stage.connect(role).check_traffic()


# Chunks


@rows("SCTP-3", "SCTP-4", "SCTP-6")
def test_chunk_octets(stage):
    stage.set("mpa/revision", 1)
    stage.set("mpa/markers", 1)
    end = stage.consumer.resolve(stage.server.getsockname(), stage.link.address)
    end.create_qp()
    end.connect(b"hi")
    peer = Session(sctp.Association(stage.enter_context(stage.server.accept()[0])))
    assert peer.chunk() == Chunk(17, 0, bytes.fromhex("0001") + b"hi")
    peer.send_control(2)
    end.expect(Cm.ESTABLISHED)
    end.qp.send(end.qp.pd.register(b"odd"))
    end.disconnect()
    send = bytes.fromhex("4143 00000000 00000000 00000001 00000000") + b"odd"
    assert peer.chunk() == Chunk(16, 1, send)
    assert peer.chunk() == Chunk(17, 2, bytes.fromhex("0004"))
    peer.fin()
    end.expect(Cm.DISCONNECTED)
    assert peer.association.end() == "SHUTDOWN"


@rows("SCTP-3")
@pytest.mark.parametrize(("ppid", "flags", "length"), [
    (SEGMENT, 0, 16), (0, 1, 16), (18, 1, 16), (SEGMENT, 1, 1), (SEGMENT, 1, 150000),
], ids=["ordered", "no-ppid", "another-ppid", "short", "long"])
def test_chunk_that_is_not_ddps_ends_its_session_alone(stage, ppid, flags, length):
    connection, errors = stage.connect(), stage.watch("protocol_errors")
    other = stage.beside(connection.peer, 1)
    data = (b"\0\2" + rdmap.write(1, 0).encode()).ljust(length, b"\0")[:length]
    connection.peer.association.put(0, ppid, data, flags)
    check_ended_for_a_fault(connection, errors)
    other.check_traffic()


@rows("SCTP-4")
@once
@pytest.mark.stock_only
@pytest.mark.timeout(300)
def test_ddp_ssn_wraps_in_both_directions(stage):
    stage.set_mtu(576)
    connection = stage.connect()
    peer, empty = connection.peer, rdmap.write(1, 0).encode()
    while peer.next_out < 65534:
        peer.put_chunks(peer.reserve(empty))
    sink = connection.post_receive(400)
    peer.put_chunks(*reversed(peer.reserve_all(*rdmap.send(pattern(400)).split(100))))
    connection.qp.recv_cq.succeed()
    assert sink.data == pattern(400)

    source = connection.register(8192 * (576 - OVERHEAD - 2 - 14))
    for _ in range(8):
        connection.qp.write(source, 1, 0)
    for _ in range(65536):
        peer.chunk()
    connection.qp.send_cq.succeed(8)
    connection.check_outbound()


@rows("SCTP-5")
@once
def test_unacknowledged_chunks_are_few(stage):
    connection = stage.connect(depth=1024)
    connection.peer.sync()
    deafen(connection.peer.sock)
    sent = stage.watch("tx_fpdus")
    for _ in range(33):
        for _ in range(1023):
            connection.qp.write((), 1, 0, flags=Flag(0))
        connection.qp.write((), 1, 0)
        if connection.qp.send_cq.stays_empty():
            break
    assert 500 < sent() < 32767


@rows("SCTP-5")
@pytest.mark.parametrize("ahead", [[-1], [9000], [32768], [5, 5]], ids=str)
def test_implausible_ddp_ssn_ends_the_session(stage, ahead):
    connection, errors = stage.connect(), stage.watch("protocol_errors")
    peer = connection.peer
    for distance in ahead:
        peer.put_chunks(Chunk(SEGMENT, peer.next_out + distance, rdmap.write(1, 0).encode()))
    check_ended_for_a_fault(connection, errors)


@rows("SCTP-5")
def test_what_waits_behind_a_gap_is_bounded(stage):
    connection, errors = stage.connect(), stage.watch("protocol_errors")
    peer, unplaceable = connection.peer, rdmap.write(1, 0, bytes(60000))
    peer.reserve(b"")
    peer.send(*[unplaceable] * 60)
    assert peer.silent() and not errors()
    peer.send(*[unplaceable] * 5)
    check_ended_for_a_fault(connection, errors)


@once
def test_sender_without_receives_is_slowed_and_not_cut_off(stage):
    connection, size = stage.connect(), 60000
    sink, received = connection.register(size), stage.watch("rx_fpdus")
    connection.peer.sync()
    connection.peer.sock.settimeout(0.5)
    count = 0
    with pytest.raises(TimeoutError):
        while count < 200:
            connection.peer.send(rdmap.send(pattern(size, count)))
            count += 1
    assert received() <= 2
    for _ in range(count):
        connection.qp.recv(sink)
        connection.qp.recv_cq.succeed()
    assert sink.data == pattern(size, count - 1)


@rows("SCTP-10")
@pytest.mark.parametrize(("mtu", "largest"), [(1500, 1450), (9000, 8950), (1007, 954), (560, 516)])
def test_segments_fill_a_packet(stage, mtu, largest):
    stage.set_mtu(mtu)
    assert stage.connect().largest_ulpdu(40000) == largest


# Sessions


@rows("SCTP-6", "SCTP-12")
@pytest.mark.parametrize("revision", [1, 2])
@pytest.mark.parametrize("size", [0, 255])
def test_private_data_goes_both_ways(stage, revision, size):
    connection = stage.incoming(mpa.request(revision=revision, data=pattern(size)))
    assert connection.end.request.private_data[:size] == pattern(size)
    connection.end.accept(pattern(size, 1), ird=3, ord=2)
    word = bytes.fromhex("00080002") if revision == 2 else b""
    assert connection.peer.control() == control(4 * revision - 2, word + pattern(size, 1))


@rows("SCTP-6", "SCTP-7", "SCTP-8")
@pytest.mark.parametrize("body", [
    control(Code.INITIATE, bytes(512)), control(Code.INITIATE, bytes(513)),
    control(Code.ENHANCED_INITIATE, bytes(3)), control(Code.ACCEPT), control(Code.REJECT),
    control(0), control(8), b"\1",
], ids=["more-than-linux-takes", "513", "no-word", "accept", "reject", "0", "8", "short"])
def test_opening_that_no_consumer_can_be_asked_about_gets_a_terminate(stage, body):
    peer = stage.dial()
    peer.put_chunks(peer.reserve(body, CONTROL))
    assert peer.end() == "FIN" and not stage.listener.has_event()


@rows("SCTP-7")
@pytest.mark.parametrize("ssn", [0, 1])
def test_segment_before_the_initiate_gets_a_terminate(stage, ssn):
    peer = stage.dial()
    peer.put_chunks(Chunk(SEGMENT, ssn, rdmap.write(1, 0).encode()))
    assert peer.end() == "FIN"


@rows("SCTP-6", "SCTP-7")
@pytest.mark.parametrize("body", [
    control(Code.INITIATE), control(Code.ACCEPT), control(Code.REJECT), control(9),
    control(Code.TERMINATE, b"x"),
], ids=["initiate", "accept", "reject", "9", "terminate-with-data"])
def test_illegal_control_chunk_ends_the_session_in_its_turn(stage, body):
    connection, errors = stage.connect(), stage.watch("protocol_errors")
    sink, peer = connection.post_receive(4), connection.peer
    send = peer.reserve(rdmap.send(b"last"))
    peer.put_chunks(peer.reserve(body, CONTROL))
    assert peer.silent()
    peer.put_chunks(send)
    connection.qp.recv_cq.succeed()
    assert sink.data == b"last"
    check_ended_for_a_fault(connection, errors)


@rows("SCTP-7")
def test_initiator_refuses_an_initiate_for_an_answer(stage):
    connection = stage.outgoing()
    connection.peer.send_control(Code.INITIATE)
    assert connection.check_connect_failed() == -errno.EPROTO
    assert connection.peer.end() == "FIN"


@rows("SCTP-7")
@both_roles
def test_rdmap_terminate_precedes_the_sessions(stage, role):
    stage.connect(role).check_refused(rdmap.write(0x12345678, 0, b"x"), "1/1/00")


@rows("SCTP-7")
@both_roles
@pytest.mark.parametrize("first", ["weft", "peer"])
def test_orderly_close(stage, role, first):
    connection = stage.connect(role)
    if first == "weft":
        connection.qp.send(connection.register(b"goodbye"))
        connection.end.disconnect()
        connection.peer.expect(rdmap.send(b"goodbye"))
        connection.qp.send_cq.succeed()
        assert connection.peer.end() == "FIN"
        connection.peer.fin()
    else:
        connection.peer.fin()
        assert connection.peer.end() == "FIN"
    connection.check_ended(0)


@rows("SCTP-8", "SCTP-12")
@pytest.mark.parametrize("revision", [1, 2])
def test_consumers_reject_is_the_last_chunk(stage, revision):
    connection = stage.incoming(mpa.request(revision=revision))
    connection.end.reject(b"no")
    body = connection.peer.control()
    assert (body[:2], body[2 + 4 * (revision - 1) :]) == (control(4 * revision - 1), b"no")
    assert connection.peer.silent()


@rows("SCTP-6", "SCTP-12")
@pytest.mark.parametrize("body", [
    control(Code.REJECT, b"no"), control(Code.ENHANCED_REJECT, bytes(4) + b"no"),
    control(Code.ENHANCED_REJECT, b"no"),
], ids=["plain", "enhanced", "enhanced-without-the-word"])
def test_peers_reject_reaches_the_consumer(stage, body):
    connection = stage.outgoing()
    connection.peer.put_chunks(connection.peer.reserve(body, CONTROL))
    event = connection.end.expect(Cm.REJECTED)
    assert (event.status, event.private_data[:2]) == (-errno.ECONNREFUSED, b"no")
    assert connection.peer.association.end() == "SHUTDOWN"
    assert not connection.peer.association.inbox[0]


@rows("SCTP-8")
def test_initiates_beyond_the_limit_get_a_terminate(stage):
    stage.streams = (MAX_UNDECIDED + 2,) * 2
    stage.listener = stage.consumer.listen(stage.link.address, backlog=2 * MAX_UNDECIDED)
    association, overflows = stage.dial().association, stage.watch("startup_overflows")
    peers = [Session(association, stream) for stream in range(MAX_UNDECIDED + 2)]
    for peer in peers:
        peer.send_startup(mpa.request())
    assert [peer.end() for peer in peers[MAX_UNDECIDED:]] == ["FIN", "FIN"]
    assert overflows() == 2 and not any(association.inbox.values())
    stage.take_request(peers[0]).complete_accept()
    again = Session(association, MAX_UNDECIDED)
    again.send_startup(mpa.request())
    assert again.silent() and overflows() == 2


@contextmanager
def dropping_output(link, which="meta l4proto sctp"):
    link.sh(["nft", f"""
        add table inet mute
        add chain inet mute out {{ type filter hook output priority 0; }}
        add rule inet mute out {which} drop
    """])
    try:
        yield
    finally:
        link.sh(["nft", "delete table inet mute"])


@rows("SCTP-9")
def test_terminate_waits_until_the_accept_is_acknowledged(stage):
    connection = stage.incoming(mpa.request())
    with dropping_output(stage.far):
        connection.complete_accept()
        connection.end.disconnect()
        assert connection.peer.silent(0.3)
    assert connection.peer.end() == "FIN"


@rows("SCTP-9")
def test_initiator_sends_nothing_ahead_of_the_accept_but_takes_what_does(stage):
    connection = stage.outgoing()
    sink, peer = connection.post_receive(5), connection.peer
    accept = peer.reserve(sctp.control_of(mpa.reply()), CONTROL)
    peer.send(rdmap.send(b"early"))
    assert peer.silent() and not connection.end.has_event()
    peer.put_chunks(accept)
    connection.end.expect(Cm.ESTABLISHED)
    connection.qp.recv_cq.succeed()
    assert sink.data == b"early"


@rows("SCTP-9")
def test_responder_may_send_first(stage):
    connection = stage.incoming(mpa.request(revision=1))
    connection.complete_accept()
    connection.check_outbound()


@rows("SCTP-9")
def test_data_that_arrives_behind_the_terminate_is_delivered(stage):
    connection = stage.connect()
    sink, peer = connection.post_receive(4), connection.peer
    send = peer.reserve(rdmap.send(b"late"))
    peer.fin()
    assert not connection.end.has_event()
    peer.put_chunks(send)
    connection.qp.recv_cq.succeed()
    assert sink.data == b"late"
    connection.check_ended(0)


@rows("SCTP-9")
@pytest.mark.parametrize("answered", [True, False])
def test_peer_may_use_a_stream_again(stage, answered):
    old = stage.connect()
    old.check_traffic()
    old.end.disconnect()
    assert old.peer.end() == "FIN"
    if answered:
        old.peer.fin()
        old.peer.send(rdmap.send(b"stray"))
    stage.beside(old.peer, 0).check_traffic()
    old.check_ended(0)


@rows("SCTP-9")
def test_stream_may_be_used_again_while_its_last_send_waits(stage):
    old = stage.connect()
    old.peer.send(rdmap.send(b"last"))
    old.peer.fin()
    stage.beside(old.peer, 0).check_traffic()
    sink = old.post_receive(4)
    old.qp.recv_cq.succeed()
    assert sink.data == b"last"
    old.check_ended(0)


@rows("SCTP-5")
@pytest.mark.parametrize(("count", "gap"), [(200, 0), (1, 100)], ids=["many", "far"])
def test_little_may_wait_for_an_accept(stage, count, gap):
    peer = stage.incoming(mpa.request()).peer
    peer.next_out += gap
    peer.send(*[rdmap.write(1, 0)] * count)
    assert peer.end() == "FIN"


@rows("SCTP-12")
@pytest.mark.parametrize("kind", [Rtr.WRITE, Rtr.READ, Rtr.SEND])
def test_enhanced_initiator(stage, kind):
    connection = stage.outgoing(ird=5, ord=7)
    assert connection.peer.theirs == mpa.request(crc=False, rtr=Rtr.ALL, ird=5, ord=7)
    assert connection.complete_connect(mpa.reply(rtr=kind, ird=3, ord=4)) == kind
    connection.check_ord(3)


@rows("SCTP-12")
@pytest.mark.parametrize("kind", [Rtr.WRITE, Rtr.READ, Rtr.SEND])
def test_enhanced_responder_waits_for_the_rtr(stage, kind):
    connection = stage.incoming(mpa.request(rtr=kind, ird=2, ord=9))
    sink = connection.post_receive(4)
    assert connection.accept(ird=4, ord=6) == mpa.reply(crc=False, rtr=kind, ird=9, ord=2)
    connection.qp.write(connection.register(b"held"), 1, 0)
    peer = connection.peer
    rtr, send = peer.reserve_all(RTR_MESSAGES[kind], rdmap.send(b"next"))
    peer.put_chunks(send)
    assert peer.silent()
    peer.put_chunks(rtr)
    assert rdmap.write(1, 0, b"held") in [peer.receive() for _ in range(1 + (kind == Rtr.READ))]
    assert connection.qp.recv_cq.succeed()[0].byte_len == 4 and sink.data == b"next"


@rows("SCTP-12")
def test_terms_that_cannot_be_met_get_both_terminates(stage):
    connection = stage.outgoing()
    connection.peer.send_startup(mpa.reply(ord=129))
    connection.peer.expect(rdmap.terminate("2/0/06"))
    assert connection.peer.end() == "FIN"
    connection.check_connect_failed()


@rows("SCTP-12")
def test_plain_responder_and_enhanced_initiator(stage):
    connection = stage.outgoing()
    connection.peer.fin()
    connection.peer = stage.answer()
    assert not connection.peer.theirs.enhanced
    connection.complete_connect(mpa.reply(revision=1))
    connection.check_traffic()

    stage.set("mpa/revision", 1)
    peer = stage.dial()
    peer.send_startup(mpa.request())
    assert peer.end() == "FIN"


# Placement and delivery


@rows("SCTP-4")
@both_roles
def test_segments_are_placed_as_they_come_and_delivered_in_order(stage, role):
    connection, early = stage.connect(role), stage.watch("rx_out_of_order")
    peer, target, read_sink = connection.peer, connection.register(3000), connection.register(2000)
    sinks = [connection.post_receive(2500), connection.post_receive(4)]
    connection.qp.read(read_sink, 1, 0)
    messages = [
        rdmap.send(pattern(2500)),
        rdmap.write(target.rkey, target.iova, pattern(3000, 1)),
        Read.of(peer.receive()).response(pattern(2000, 2)),
        rdmap.send(b"last"),
    ]
    first, *others = peer.reserve_all(*(part for message in messages for part in message.split()))

    peer.put_chunks(*reversed(others))
    rig.wait_for(lambda: early() == len(others))
    assert sinks[0].data == bytes(1024) + pattern(2500)[1024:] and sinks[1].data == b"last"
    assert (target.data, read_sink.data) == (pattern(3000, 1), pattern(2000, 2))
    assert connection.qp.recv_cq.stays_empty() and not connection.qp.send_cq.poll()

    peer.put_chunks(first)
    assert [wc.byte_len for wc in connection.qp.recv_cq.succeed(2)] == [2500, 4]
    connection.qp.send_cq.succeed()
    assert sinks[0].data == pattern(2500) and connection.qp.recv_cq.stays_empty()


@rows("SCTP-4")
def test_reads_and_atomics_see_the_writes_before_them(stage):
    connection = stage.connect()
    peer, word = connection.peer, connection.register(8)
    where = (word.rkey, word.iova)
    add, read = rdmap.fetch_add(*where, 2), rdmap.read(*where, 8)
    old, new, *requests = peer.reserve_all(
        rdmap.write(*where, struct.pack("Q", 1)), rdmap.write(*where, struct.pack("Q", 40)),
        add.segment(), read.segment())
    peer.put_chunks(*reversed(requests), new)
    assert peer.silent()
    peer.put_chunks(old)
    peer.expect(add.response(40))
    peer.expect(read.response(struct.pack("Q", 42)))


@rows("SCTP-4")
def test_fault_takes_effect_in_its_turn(stage):
    connection = stage.connect()
    peer, sink = connection.peer, connection.post_receive(4)
    connection.post_receive()
    bad = rdmap.write(0x12345678, 0, b"x")
    before, *rest = peer.reserve_all(rdmap.send(b"good"), bad, rdmap.send(b"late"))
    peer.put_chunks(*rest)
    assert peer.silent()
    peer.put_chunks(before)
    statuses = [wc.status for wc in connection.qp.recv_cq.take(2)]
    assert statuses == [Status.SUCCESS, Status.FLUSH_ERR] and sink.data == b"good"
    connection.check_terminate("1/1/00", bad)
