# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Every wait for the peer has a limit. The waits are all started together, to save time."""

import errno
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import mpa
import rdmap
import rig
from mpa import Rtr
from peer import deafen
from stage import CONNECTION_LOST, STALLING_SIZE, Origin, Stage, outcomes
from verbs import PATIENCE_S
from verbs_abi import Cm, Status

rows = pytest.mark.rows

STARTUP_LIMIT_S = 10
CLOSE_LIMIT_S = 5
HOLD_LIMIT_S = 5
DEAD_PEER_LIMIT_S = 50
# TCP's timers are coarse.
DEAD_PEER_LATEST_S = 60
DECISION_LIMIT_S = 60


def trickle(peer, frame):
    """Sends a frame too slowly to finish it, until weft gives up."""
    for octet in frame.encode()[: int(PATIENCE_S)]:
        if not peer.silent(1):
            return
        with suppress(ConnectionError):  # The deadline may have passed just now.
            peer.put(bytes([octet]))
    pytest.fail("each octet extends the deadline")


def check_timed_out(end):
    assert end.expect(Cm.UNREACHABLE).status == -errno.ETIMEDOUT
    assert not end.has_event()


# Each of these sets a wait going, and returns a function that sees it out.


def no_syn_ack(stage):
    deafen(stage.server)
    end = stage.consumer.resolve(stage.server.getsockname(), stage.link.address)
    end.create_qp()
    end.connect()
    assert not end.has_event(0)
    return lambda: check_timed_out(end)


def no_request(stage):
    return stage.dial().end


def slow_request(stage):
    peer = stage.dial()
    return lambda: (trickle(peer, mpa.request(data=bytes(100))), peer.end())


def no_reply(stage):
    c = stage.outgoing()
    return lambda: (check_timed_out(c.end), c.peer.end())


def slow_reply(stage):
    c = stage.outgoing()
    return lambda: (trickle(c.peer, mpa.reply(data=bytes(100))), check_timed_out(c.end))


def no_rtr(stage):
    c = stage.incoming(mpa.request(rtr=Rtr.WRITE))
    c.accept()
    return lambda: (c.peer.end(), c.end.expect(Cm.ESTABLISHED), c.end.expect(Cm.DISCONNECTED))


def no_fin(stage):
    c = stage.connect()
    c.post_receive()
    c.end.disconnect()
    assert c.peer.end() == "FIN"

    def finish():
        c.end.expect(Cm.DISCONNECTED)
        assert c.qp.recv_cq.next().status == Status.FLUSH_ERR

    return finish


def no_receive(stage):
    c = stage.connect()
    send = c.peer.send(rdmap.send(b"held"))

    def finish():
        c.check_terminate("1/2/02", send)
        late = c.qp.recv()
        assert outcomes(c.qp.recv_cq.take(1)) == [
            (late, Status.FLUSH_ERR, Origin.LOCAL.vendor_err("1/2/02"))]

    return finish


def no_decision(stage):
    c = stage.incoming(mpa.request())

    def finish():
        assert not c.peer.silent(DECISION_LIMIT_S + PATIENCE_S)
        with pytest.raises(OSError, match="rdma_accept"):
            c.end.accept()

    return finish


def given_up(c, unanswered=()):
    """The peer is given up in the stated time, and all that waits for it is flushed."""
    receive = c.qp.recv()

    def finish():
        assert c.end.has_event(DEAD_PEER_LATEST_S)
        for cq, wr_ids in (c.qp.recv_cq, [receive]), (c.qp.send_cq, unanswered):
            assert outcomes(cq.take(len(wr_ids))) == [
                (wr_id, Status.FLUSH_ERR, CONNECTION_LOST) for wr_id in wr_ids]
        c.check_ended(CONNECTION_LOST)

    return finish


def deaf_peer(stage):
    c = stage.connect()
    c.peer.sync()
    deafen(c.peer.sock)
    return c


def dead_when_idle(stage):
    return given_up(deaf_peer(stage))


def dead_when_sending(stage):
    c = deaf_peer(stage)
    return given_up(c, [c.qp.read(c.register(8), 1, 0), c.qp.send()])


def window_closed(stage, dead=False):
    """This peer's TCP still answers, but its program has stopped reading."""
    stage.socket_options.append((socket.SOL_SOCKET, socket.SO_RCVBUF, 16384))
    c = stage.connect()
    unsent = [c.qp.write(c.register(4 * STALLING_SIZE), 1, 0), c.qp.send()]
    if dead:
        port = c.peer.sock.getsockname()[1]
        # A PCI function's sockets are out of sight.
        rig.wait_for(lambda: rig.PCI or "persist" in rig.sh(["ss", "-Htno", "dport", str(port)]))
        deafen(c.peer.sock)
    return given_up(c, unsent)


def dead_with_window_closed(stage):
    return window_closed(stage, dead=True)


def crowd(stage):
    """Silent callers, far more than the backlog, do not keep a good one out."""
    peers = [stage.dial() for _ in range(200)]
    stage.connect().check_traffic()
    return lambda: [peer.end() for peer in peers]


def idle_streams(stage):
    """No deadline may outlive the wait that it was set for."""
    connections = [stage.connect("initiator"), stage.connect(), stage.incoming(mpa.request())]
    connections[2].complete_accept()
    connections[1].peer.send(rdmap.send())
    assert connections[1].peer.silent()
    connections[1].qp.recv()
    connections[1].qp.recv_cq.succeed()

    def finish():
        time.sleep(STARTUP_LIMIT_S + 1)
        for c in connections:
            c.check_traffic()

    return finish


LIMITS_S = {
    **dict.fromkeys([crowd, idle_streams, no_syn_ack, no_request, slow_request, no_reply,
                     slow_reply, no_rtr], STARTUP_LIMIT_S),
    no_fin: CLOSE_LIMIT_S,
    no_receive: HOLD_LIMIT_S,
    **dict.fromkeys([dead_when_idle, dead_when_sending, window_closed, dead_with_window_closed],
                    DEAD_PEER_LIMIT_S),
    no_decision: DECISION_LIMIT_S,
}


@pytest.fixture(scope="module")
def waits(stage_links):
    """Maps each wait to a future of the seconds that it took."""

    def see_out(finish, started):
        finish()
        return time.monotonic() - started

    with Stage(*stage_links) as outer, ThreadPoolExecutor(len(LIMITS_S)) as pool:
        futures = {}
        for wait in LIMITS_S:
            started = time.monotonic()
            finish = wait(outer.enter_context(Stage(*stage_links)))
            futures[wait] = pool.submit(see_out, finish, started)
        yield futures


@rows("MPA-13", "MPA-19", "DDP-12")
@pytest.mark.parametrize("wait", LIMITS_S)
def test_wait_ends_at_its_limit(waits, wait):
    assert waits[wait].result() >= LIMITS_S[wait] - 0.1


@pytest.mark.parametrize("state", ["syn-sent", "established"])
@pytest.mark.builtin_only
def test_caller_of_a_silent_host_can_be_killed(stage, state):
    if state == "syn-sent":
        deafen(stage.server)
    address, port = stage.server.getsockname()
    with rig.background(["rping", "-c", "-a", address, "-p", str(port)]) as caller:
        rig.wait_for(lambda: rig.sh(f"ss -Htn state {state} dport {port}"))
        started = time.monotonic()
        caller.stop(signal.SIGKILL)
    assert time.monotonic() - started < STARTUP_LIMIT_S / 2
