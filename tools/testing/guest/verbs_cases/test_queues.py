# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Queue pairs and shared receive queues: states, flushes, and consumers that misbehave."""

import errno
import os

import pytest

import rig
import verbs_abi as abi
from verbs import Pd, Srq, Window, eventually
from verbs_abi import Access, Async, Cm, Flag, QpState, Status
from verbs_cases.common import deliver, one_kernel, outcomes, refused, settle, stall

DEST_QPN_MASK = 1 << 20


def flushed(wr_ids):
    return [(wr_id, Status.FLUSH_ERR) for wr_id in wr_ids]


def post_one_of_each(qp):
    region = qp.pd.register(8)
    where = (region.rkey, region.iova)
    return [
        qp.send(region, flags=Flag.NONE),
        qp.send(region, invalidate=region.rkey, flags=Flag.INLINE),
        qp.write(region, *where),
        qp.write(region, *where, b"imm."),
        qp.read(region, *where),
        qp.fetch_add(region, *where, 1),
        qp.cmp_swap(region, *where, 0, 1),
        qp.bind(Window(qp.pd, 1), region, Access.REMOTE_READ),
        qp.bind(Window(qp.pd, 2), region, Access.REMOTE_READ),
        qp.invalidate(region.rkey),
    ]


def check_later_requests_are_flushed(qp):
    assert qp.query().state == QpState.ERR
    sends, receives = post_one_of_each(qp), [qp.recv(), qp.recv()]
    assert outcomes(qp.send_cq, len(sends)) == flushed(sends)
    assert outcomes(qp.recv_cq, 2) == flushed(receives)
    assert qp.send_cq.stays_empty() and not qp.recv_cq.poll()


def query_srq(srq):
    attributes = abi.SrqAttr()
    abi.call("ibv_query_srq", srq.pointer, attributes)
    return attributes


def rejoin(consumer, link, active, passive):
    """Connects two queue pairs that exist already."""
    listener = consumer.listen(link.address)
    client = consumer.resolve(listener.address)
    abi.call("rdma_connect", client.pointer, abi.ConnParam(None, 0, 1, 1, qp_num=active.number))
    server = listener.next()
    abi.call("rdma_accept", server.pointer, abi.ConnParam(None, 0, 1, 1, qp_num=passive.number))
    client.expect(Cm.ESTABLISHED)
    server.expect(Cm.ESTABLISHED)


@pytest.mark.parametrize("how", ["error", pytest.param("disconnect", marks=one_kernel)])
def test_flush_while_the_peer_takes_nothing(consumer, link, how):
    end, _ = consumer.pair(link.address)
    qp = end.qp
    receives = [qp.recv() for _ in range(16)]
    sends = [stall(qp), qp.write((), 0, 0, flags=Flag.NONE), qp.write((), 0, 0, flags=Flag.FENCE)]
    qp.recv_cq.arm()
    if how == "error":
        qp.move_to(QpState.ERR)
    else:
        end.disconnect()
    assert qp.recv_cq.notified()
    assert outcomes(qp.send_cq, 3) == flushed(sends)
    assert outcomes(qp.recv_cq, 16) == flushed(receives)
    end.expect(Cm.DISCONNECTED)
    check_later_requests_are_flushed(qp)


def test_disconnect_sends_what_was_posted_and_flushes_both_ends(consumer, link):
    ends = consumer.pair(link.address)
    a, b = (end.qp for end in ends)
    data = os.urandom(1 << 20)
    sink = b.pd.register(len(data))
    used, spare = b.recv(sink), b.recv()
    a.send(a.pd.register(data))
    ends[0].disconnect()
    a.send_cq.succeed()
    assert outcomes(b.recv_cq, 2) == [(used, Status.SUCCESS), (spare, Status.FLUSH_ERR)]
    assert sink.data == data
    for end in ends:
        end.expect(Cm.DISCONNECTED)
        check_later_requests_are_flushed(end.qp)
        assert not end.qp.events()


def test_states_of_a_queue_pair_that_never_connects(consumer, link):
    qp = consumer.resolve((link.address, 1)).create_qp()
    assert qp.query().state == QpState.INIT
    with refused(errno.EOPNOTSUPP):
        abi.call("ibv_modify_qp", qp.pointer, abi.QpAttr(QpState.RTR),
                 abi.QP_STATE_MASK | DEST_QPN_MASK)
    early = qp.recv()
    qp.move_to(QpState.ERR)
    assert outcomes(qp.recv_cq, 1) == flushed([early])
    check_later_requests_are_flushed(qp)


@pytest.mark.parametrize("state", ["connected", "failed"])
def test_reset_drops_everything_and_allows_a_new_connection(consumer, link, state):
    ends = consumer.pair(link.address, depth=8)
    a, b = (end.qp for end in ends)
    deliver(b, a)
    for _ in range(8):
        a.recv()
    b.send()
    stall(a)
    if state == "failed":
        a.move_to(QpState.ERR)

    for end in ends:
        end.qp.move_to(QpState.RESET)
        assert end.qp.query().state == QpState.RESET
        assert not end.qp.send_cq.poll() and not end.qp.recv_cq.poll()
        with refused(errno.EINVAL):
            end.qp.send()
        end.expect(Cm.DISCONNECTED)
        end.close()
        end.qp.move_to(QpState.INIT)

    rejoin(consumer, link, b, a)
    assert a.query().state == b.query().state == QpState.RTS
    # The queues are empty: they take their whole depth again.
    receives = [a.recv() for _ in range(8)]
    for _ in receives:
        b.send()
    b.send_cq.succeed(8)
    assert [wc.wr_id for wc in a.recv_cq.succeed(8)] == receives
    deliver(a, b)
    settle(a)


def test_srq_serves_several_queue_pairs_from_its_own_domain(consumer, connect):
    srq = Srq(Pd(consumer, connect()[0].context), depth=4)
    pairs = [connect(srq=srq) for _ in range(3)]
    with refused(errno.EINVAL):
        pairs[0][1].recv()
    for a, b in pairs * 3:
        data = os.urandom(5000)
        sink = srq.pd.register(len(data))
        # Before its receive, so that the stream has to wait for it.
        a.send(a.pd.register(data))
        wr_id = srq.recv(sink)
        [wc] = b.recv_cq.succeed()
        assert (wc.wr_id, wc.qp_num, sink.data) == (wr_id, b.number, data)
    with refused(errno.EBUSY):
        srq.close()


def test_srq_limit_event_comes_once_below_the_limit(connect):
    srq = Srq(connect()[0].pd, depth=8)
    a, b = connect(srq=srq)
    for _ in range(6):
        srq.recv()
    with refused(errno.EINVAL):
        srq.arm(query_srq(srq).max_wr + 1)
    srq.arm(4)

    def consume(count):
        for _ in range(count):
            a.send(flags=Flag.NONE)
        settle(a)
        b.recv_cq.succeed(count)

    consume(2)
    assert (srq.events(), query_srq(srq).limit) == ([], 4)
    consume(1)
    srq.wait_event(Async.SRQ_LIMIT_REACHED)
    consume(1)
    assert (len(srq.events()), query_srq(srq).limit) == (1, 0)
    srq.arm(2)
    consume(1)
    assert eventually(lambda: len(srq.events()) == 2)


def test_last_wqe_event_leaves_the_srq_to_the_others(connect):
    srq = Srq(connect()[0].pd)
    (_, failing), (a, b) = connect(srq=srq), connect(srq=srq)
    wr_id = srq.recv()
    failing.move_to(QpState.ERR)
    failing.wait_event(Async.QP_LAST_WQE_REACHED)
    assert failing.events() == [Async.QP_LAST_WQE_REACHED] and not failing.recv_cq.poll()
    a.send()
    assert b.recv_cq.succeed()[0].wr_id == wr_id


@pytest.mark.soak
@pytest.mark.timeout(rig.scale(120, 1220))
def test_abort_racing_destroy(program):
    program("abort_against_destroy", rig.scale(100, 1200), rounds=rig.scale(48, 1000))


def test_random_bytes_in_the_rings_harm_no_other_connection(link, connect):
    bystanders = connect()
    with rig.background(["weft-verbs", "scribble", link.address]) as scribbler:
        rig.wait_for(lambda: deliver(*bystanders) and scribbler.returncode is not None, 100)
        scribbler.wait()
    deliver(*bystanders)


@pytest.mark.forks
def test_another_user_cannot_connect_a_queue_pair(program):
    program("stranger")


@pytest.mark.forks
def test_another_user_cannot_use_keys_or_map_rings(program):
    program("thief")
