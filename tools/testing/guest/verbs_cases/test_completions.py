# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Completion queues: notification, resizing and overflow."""

import errno
import os

import verbs_abi as abi
from verbs import QUIET_S, Cq
from verbs_abi import Async, Flag, QpState, Status
from verbs_cases.common import deliver, refused, settle


def send_empty(sender, receiver, count=1, flags=Flag.NONE):
    """Returns the ids of the receives, once they have completed."""
    wr_ids = [receiver.recv() for _ in range(count)]
    for _ in wr_ids:
        sender.send(flags=flags)
    settle(sender)
    return wr_ids


def test_one_notification_for_each_arming_on_every_vector(consumer, connect):
    context = connect()[0].context
    vectors = abi.Context.from_address(context).num_comp_vectors
    assert vectors == os.cpu_count()
    for vector in range(vectors):
        cq = Cq(consumer, context, vector=vector)
        a, b = connect(recv_cq=cq)
        send_empty(a, b)
        cq.arm()
        assert not cq.notified(QUIET_S)
        send_empty(a, b, 2)
        assert cq.notified()
        send_empty(a, b)
        assert not cq.notified(QUIET_S)
    with refused(errno.EINVAL):
        Cq(consumer, context, vector=vectors)


def test_solicited_notification(connect):
    a, b = connect()
    b.recv_cq.arm(solicited_only=True)
    send_empty(a, b)
    b.recv()
    a.write((), 0, 0, b"none", flags=Flag.NONE)
    settle(a)
    assert not b.recv_cq.notified(QUIET_S)

    for cause in (
        lambda: a.send(flags=Flag.SOLICITED),
        lambda: a.write((), 0, 0, b"wake", flags=Flag.SOLICITED),
        lambda: b.move_to(QpState.ERR),
    ):
        b.recv()
        b.recv_cq.arm(solicited_only=True)
        cause()
        assert b.recv_cq.notified()


def test_resize_keeps_the_completions_and_the_arming(connect):
    a, b = connect(depth=16)
    cq = b.recv_cq
    # So that the entries wrap around the ring's end.
    send_empty(a, b, 10)
    cq.succeed(10)
    waiting = send_empty(a, b, 12)
    cq.arm()
    abi.call("ibv_resize_cq", cq.pointer, 8192)
    for entries in (8, 0):
        with refused(errno.EINVAL):
            abi.call("ibv_resize_cq", cq.pointer, entries)
    assert [wc.wr_id for wc in cq.succeed(9)] == waiting[:9]
    abi.call("ibv_resize_cq", cq.pointer, 4)
    assert not cq.notified(0)

    waiting += send_empty(a, b)
    assert cq.notified()
    assert [wc.wr_id for wc in cq.succeed(4)] == waiting[9:]
    assert not cq.events()


def test_resize_under_traffic(program):
    program("resize_under_traffic")


def test_overflow_stops_only_the_queue_pair_that_met_it(consumer, link, connect):
    bystanders = connect()
    cq = Cq(consumer, bystanders[0].context, 4)
    a, b = connect(recv_cq=cq)
    before = link.counters()["cq_overflows"]
    kept = send_empty(a, b, 4)
    assert not cq.events()

    b.recv()
    a.send()
    cq.wait_event(Async.CQ_ERR)
    for qp in (a, b):
        qp.wait_event(Async.QP_FATAL)
    assert [(wc.wr_id, wc.status) for wc in cq.poll()] == [(n, Status.SUCCESS) for n in kept]
    assert link.counters()["cq_overflows"] == before + 1
    deliver(*bystanders)


def test_destroying_a_queue_pair_takes_no_room_in_a_shared_cq(consumer, connect):
    cq = Cq(consumer, connect()[0].context, 8)
    a, b = connect(recv_cq=cq)
    kept = []
    for _ in range(4):
        c, d = connect(recv_cq=cq)
        send_empty(c, d, 2)
        kept += send_empty(a, b)
        send_empty(c, d, 2)
        for _ in range(16):
            d.recv()
        d.close()
    assert [(wc.qp_num, wc.wr_id) for wc in cq.poll()] == [(b.number, n) for n in kept]
    assert not cq.events()
    deliver(a, b)
