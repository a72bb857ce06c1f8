# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How a stream ends without a Terminate: FIN, RST and TCP's own timeout."""

import socket

import pytest

import rdmap
from rdmap import pattern
from stage import CONNECTION_LOST, STALLING_SIZE, both_roles, outcomes
from verbs import Qp, eventually
from verbs_abi import Async, Cm, QpState, Status

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows


@both_roles
@rows("MPA-13")
def test_fin_between_messages_is_an_orderly_close(stage, role):
    lost = stage.watch("connections_lost")
    c = stage.connect(role)
    sink = c.register(4)
    used, unused = c.qp.recv(sink), c.qp.recv(sink)
    c.peer.send(rdmap.send(b"last"))
    c.peer.fin()
    assert c.peer.end() == "FIN"
    c.check_ended(0)
    assert outcomes(c.qp.recv_cq.take(2)) == [(used, Status.SUCCESS, 0),
                                              (unused, Status.FLUSH_ERR, 0)]
    assert sink.data == b"last" and Async.QP_FATAL not in c.qp.events() and lost() == 0


@both_roles
@rows("MPA-13")
@pytest.mark.parametrize("how", ["reset", "fin-in-fpdu", "fin-in-send", "fin-in-write"])
def test_abortive_close_reaches_the_consumer(stage, role, how):
    lost = stage.watch("connections_lost")
    c = stage.connect(role)
    sink = c.register(64)
    receive = c.qp.recv(sink)
    c.peer.put({
        "reset": b"",
        "fin-in-fpdu": b"\x00",
        "fin-in-send": c.peer.frame(rdmap.send(b"part").but(msn=1, last=False)),
        "fin-in-write": c.peer.frame(rdmap.write(sink.rkey, sink.iova, b"part").but(last=False)),
    }[how])
    c.peer.hang_up("RST" if how == "reset" else "FIN")
    c.check_ended(CONNECTION_LOST)
    assert outcomes(c.qp.recv_cq.take(1)) == [(receive, Status.FLUSH_ERR, CONNECTION_LOST)]
    c.qp.wait_event(Async.QP_FATAL)
    assert lost() == 1


@rows("MPA-13")
def test_reset_ends_a_held_stream_at_once(stage):
    holds = stage.watch("rx_holds")
    c = stage.connect()
    c.peer.send(rdmap.send(b"held"))
    assert eventually(holds)
    c.peer.reset()
    c.check_ended(CONNECTION_LOST)


@rows("MPA-13")
def test_urgent_data_cannot_stall_a_stream(stage):
    c = stage.connect()
    c.peer.sock.send(b"!", socket.MSG_OOB)
    c.check_ended(CONNECTION_LOST)


@both_roles
@rows("DDP-15")
def test_disconnect_sends_what_is_queued_and_nothing_newer(stage, role):
    stage.narrow()
    c = stage.connect(role)
    source = c.register(pattern(STALLING_SIZE))
    queued = [c.qp.write(source, 1, 0), c.qp.send(source.sge(0, 9))]
    c.end.disconnect()
    late = c.qp.send(source.sge(0, 1))
    c.peer.expect(rdmap.write(1, 0, source.data))
    c.peer.expect(rdmap.send(pattern(9)))
    assert c.peer.end() == "FIN"
    c.peer.fin()
    assert outcomes(c.qp.send_cq.take(3)) == [
        *((wr_id, Status.SUCCESS, 0) for wr_id in queued), (late, Status.FLUSH_ERR, 0)]
    c.check_ended(0)


@rows("DDP-15")
def test_disconnect_waits_for_a_read_and_still_receives(stage):
    c = stage.connect()
    fetched, sink = c.register(4), c.post_receive(4)
    c.qp.read(fetched, 1, 0)
    c.end.disconnect()
    request = rdmap.Read.of(c.peer.receive())
    assert c.peer.silent()
    c.peer.send(request.response(b"read"))
    assert c.peer.end() == "FIN"
    c.peer.send(rdmap.send(b"late"))
    c.peer.fin()
    c.qp.send_cq.succeed()
    c.qp.recv_cq.succeed()
    assert (fetched.data, sink.data) == (b"read", b"late")
    c.check_ended(0)


@rows("DDP-15")
def test_nothing_is_sent_after_the_peers_close(stage):
    c = stage.connect()
    read = c.qp.read(c.register(1), 1, 0)
    c.peer.receive()
    c.peer.fin()
    wc = c.qp.send_cq.next()
    assert (wc.wr_id, wc.status) == (read, Status.FLUSH_ERR)
    c.qp.send()
    assert c.qp.send_cq.next().status == Status.FLUSH_ERR
    c.peer.end()
    c.end.expect(Cm.DISCONNECTED)


def drain(qp):
    qp.move_to(QpState.ERR)
    qp.send()
    assert qp.send_cq.next().status == Status.FLUSH_ERR


ABORTS = pytest.mark.parametrize("abort", [drain, Qp.close], ids=["error", "destroy"])


@ABORTS
def test_abort_of_an_idle_stream_is_a_reset(stage, abort):
    c = stage.connect()
    abort(c.qp)
    assert c.peer.end() == "RST"
    c.end.expect(Cm.DISCONNECTED)


@ABORTS
def test_abort_still_delivers_what_has_completed(stage, abort):
    stage.socket_options.append((socket.SOL_SOCKET, socket.SO_RCVBUF, 2048))
    c = stage.connect()
    # This is more than the peer's window, so its end is still with TCP when it completes.
    source = c.register(pattern(12000))
    c.qp.send(source)
    c.qp.send_cq.succeed()
    abort(c.qp)
    c.peer.expect(rdmap.send(source.data))
    assert c.peer.end() == "FIN"
