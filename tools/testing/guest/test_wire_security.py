# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The scope and life of STags, and what one stream can do to another (RFC 5042)."""

import ctypes
import errno
import mmap
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

import rdmap
from rdmap import Opcode, pattern
from stage import STALLING_SIZE, Origin, outcomes
from verbs import Cq, Pd, Srq, Window, eventually
from verbs_abi import Access, Async, Status, WcFlag, call, create

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows
REMOTE = Access.REMOTE_READ | Access.REMOTE_WRITE
NOBODY = 65534
SYS_SETUID = 105


def open_window(c, region, access=REMOTE, **part):
    window = Window(c.qp.pd)
    c.qp.bind(window, region, access, **part)
    c.qp.send_cq.succeed()
    return window


def check_write_lands(c, stag, region, data=b"ok"):
    c.peer.send(rdmap.write(stag, region.iova, data))
    c.peer.sync()
    assert region.data.startswith(data)


def check_use_refused(c, use, stag, to, write_cause, read_cause):
    if use == "write":
        c.check_refused(rdmap.write(stag, to, b"no"), write_cause)
    else:
        c.check_read_refused(rdmap.read(stag, to, 2), read_cause)


each_use = pytest.mark.parametrize("use", ["write", "read"])


@rows("SEC-1", "DDP-9", "RDMAP-7")
@each_use
def test_region_serves_its_domain_and_a_window_only_its_stream(stage, use):
    owner = stage.connect()
    sibling = stage.connect(pd=owner.qp.pd)
    memory = owner.register(8)
    window = open_window(owner, memory)
    check_write_lands(sibling, memory.rkey, memory, b"pd")
    check_use_refused(sibling, use, window.rkey, memory.iova, "1/1/02", "0/1/03")
    assert memory.data.startswith(b"pd")
    check_write_lands(owner, window.rkey, memory)


@rows("SEC-2")
@each_use
@pytest.mark.parametrize("fault", ["bounds", "right"])
def test_window_is_narrower_than_its_region(stage, use, fault):
    c = stage.connect()
    memory = c.register(64)
    other_right = Access.REMOTE_READ if use == "write" else Access.REMOTE_WRITE
    window = open_window(c, memory, other_right if fault == "right" else REMOTE, length=8)
    if fault == "right":
        check_use_refused(c, use, window.rkey, memory.iova, "1/1/00", "0/1/02")
    else:
        check_use_refused(c, use, window.rkey, memory.iova + 7, "1/1/01", "0/1/01")
    assert memory.data == bytes(64)


@rows("RDMAP-14", "SEC-4", "DDP-7", "RDMAP-7")
@each_use
@pytest.mark.parametrize("opcode", [Opcode.SEND_INV, Opcode.SEND_SE_INV], ids=["plain", "se"])
def test_send_with_invalidate(stage, use, opcode):
    c = stage.connect()
    memory, sink = c.register(8), c.post_receive(2000)
    window = open_window(c, memory)
    first, last = rdmap.send(pattern(2000), opcode, window.rkey).split()
    c.peer.send(first)
    check_write_lands(c, window.rkey, memory)
    c.peer.send(last)
    wc = c.qp.recv_cq.succeed()[0]
    assert (wc.flags, wc.imm_or_rkey, sink.data) == (WcFlag.WITH_INV, window.rkey, pattern(2000))
    check_use_refused(c, use, window.rkey, memory.iova, "1/1/00", "0/1/00")
    assert memory.data.startswith(b"ok")


@rows("RDMAP-15", "SEC-4")
@pytest.mark.parametrize(("fault", "cause"), [
    ("key-octet", "0/2/09"), ("zero", "0/2/09"), ("already-invalid", "0/2/09"),
    ("ordinary-region", "0/2/09"), ("other-stream", "0/1/09"), ("other-domain", "0/1/09")])
def test_stag_that_cannot_be_invalidated(stage, fault, cause):
    c = stage.connect()
    witness = stage.connect(pd=None if fault == "other-domain" else c.qp.pd)
    memory = witness.register(8)
    foreign, own = open_window(witness, memory), open_window(c, c.register(8))
    if fault == "already-invalid":
        c.qp.invalidate(own.rkey)
        c.qp.send_cq.succeed()
    stag = {"key-octet": own.rkey ^ 1, "zero": 0, "already-invalid": own.rkey,
            "ordinary-region": memory.rkey}.get(fault, foreign.rkey)
    receive = c.qp.recv()
    c.check_refused(rdmap.send(b"", Opcode.SEND_INV, stag), cause)
    assert outcomes(c.qp.recv_cq.take(1)) == [
        (receive, Status.LOC_ACCESS_ERR, Origin.LOCAL.vendor_err(cause))]
    check_write_lands(witness, memory.rkey, memory, b"mr")
    check_write_lands(witness, foreign.rkey, memory, b"mw")


@rows("MPA-11", "RDMAP-15")
@pytest.mark.parametrize(("fault", "cause"), [
    ("crc", "2/0/02"), ("key-octet", "0/2/09"), ("too-long", "1/2/05")])
def test_refused_send_invalidates_nothing(stage, fault, cause):
    c = stage.connect()
    sibling = stage.connect(pd=c.qp.pd)
    memory = c.post_receive(8)
    window = open_window(c, memory)
    c.peer.tx.crc = fault != "crc"
    send = c.peer.send(rdmap.send(bytes(9 if fault == "too-long" else 8), Opcode.SEND_INV,
                                  window.rkey ^ (fault == "key-octet")))
    c.check_terminate(cause, None if fault == "crc" else send)
    # Only a window that is still valid is refused as another stream's.
    sibling.check_refused(rdmap.write(window.rkey, memory.iova, b"x"), "1/1/02")


@rows("SEC-3")
@pytest.mark.parametrize("cut", ["between-segments", "inside-a-segment"])
@pytest.mark.parametrize("how", ["deregister", "invalidate"])
def test_write_under_way_stops_with_its_stag(stage, how, cut):
    c = stage.connect()
    memory = c.register(2048)
    key = memory if how == "deregister" else open_window(c, memory)
    first, last = rdmap.write(key.rkey, memory.iova, pattern(2048, 1)).split()
    octets = c.peer.frame(first, last)
    sent = len(octets) // 2 + (500 if cut == "inside-a-segment" else 0)
    c.peer.put(octets[:sent])
    assert eventually(lambda: memory.data[:1024] == first.payload)
    if how == "deregister":
        memory.close()
    else:
        c.qp.invalidate(key.rkey)
        c.qp.send_cq.succeed()
    c.peer.put(octets[sent:])
    c.check_terminate("1/1/00", last)
    assert memory.data == first.payload + bytes(1024)


@rows("SEC-3")
def test_read_that_waits_its_turn_dies_with_its_stag(stage):
    stage.narrow()
    c = stage.connect()
    secret = c.register(b"a secret")
    stalled = c.stall_responses()
    request = rdmap.read(secret.rkey, secret.iova, 8)
    sent = c.peer.send(request.segment())
    c.check_inbound()
    secret.close()
    c.peer.expect(stalled.response(pattern(STALLING_SIZE)))
    c.check_terminate("0/1/00", sent, request)


@rows("SEC-5")
def test_stags_are_scattered(stage):
    pd = Pd(stage.consumer, stage.listener.context)
    held = [pd.register(1).rkey for _ in range(64)]
    reused = []
    for _ in range(64):
        region = pd.register(1)
        reused.append(region.rkey)
        region.close()
    for stags in held, reused:
        steps = {after - before for before, after in zip(stags, stags[1:], strict=False)}
        assert len(steps) > 56
        assert all(len({stag >> bit & 1 for stag in stags}) == 2 for bit in range(8, 32))


@rows("SEC-6")
def test_overflow_of_one_cq_spares_the_streams_of_others(stage):
    overflows = stage.watch("cq_overflows")
    bystander = stage.connect()
    small = Cq(stage.consumer, bystander.qp.context, 1)
    c = stage.connect(recv_cq=small, depth=256)
    for _ in range(256):
        c.qp.recv()
    c.peer.send(*[rdmap.send()] * 256)
    small.wait_event(Async.CQ_ERR)
    c.qp.wait_event(Async.QP_FATAL)
    assert overflows() == 1
    bystander.check_traffic()
    assert not bystander.qp.events() and not bystander.qp.recv_cq.events()


@rows("SEC-6")
def test_cq_of_another_context_cannot_be_shared(stage):
    device = ctypes.c_void_p.from_address(stage.listener.context).value
    other = create("ibv_open_device", device)
    foreign = Cq(stage.consumer, other)
    with pytest.raises(OSError, match="rdma_create_qp"):
        stage.connect(recv_cq=foreign)
    foreign.close()
    call("ibv_close_device", other)


@rows("SEC-7")
def test_stream_that_fills_its_read_queue_starves_no_other(stage):
    stage.narrow()
    greedy = stage.connect(reads=4)
    greedy.stall_responses()
    greedy.peer.send(*[rdmap.read(1, 0, 0).segment()] * 3)
    greedy.check_inbound()
    stage.connect(reads=4, pd=greedy.qp.pd).check_ird(4)


@rows("SEC-7")
def test_peer_that_drains_a_shared_receive_queue_is_noticed(stage):
    pd = Pd(stage.consumer, stage.listener.context)
    srq = Srq(pd)
    c = stage.connect(pd=pd, srq=srq)
    for _ in range(8):
        srq.recv()
    srq.arm(4)
    c.peer.send(*[rdmap.send()] * 4)
    c.peer.sync()
    assert not srq.events()
    c.peer.send(rdmap.send())
    srq.wait_event(Async.SRQ_LIMIT_REACHED)
    assert {wc.qp_num for wc in c.qp.recv_cq.succeed(5)} == {c.qp.number}


@rows("SEC-7")
@pytest.mark.parametrize(("size", "error"), [(1 << 12, 0), (1 << 21, errno.ENOMEM)])
def test_pinned_memory_is_held_to_the_administrators_limit(stage, size, error):
    pd = Pd(stage.consumer, stage.listener.context)
    limits = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    stage.callback(resource.setrlimit, resource.RLIMIT_MEMLOCK, limits)
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (1 << 20, limits[1]))

    def register_as_nobody():
        # The bare call changes only this thread. rdma_cm refuses one whose credentials change.
        assert ctypes.CDLL(None).syscall(SYS_SETUID, NOBODY) == 0
        try:
            pd.register(size).close()
        except OSError as refusal:
            return refusal.errno
        return 0

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(register_as_nobody).result() == error


@rows("SEC-8")
def test_registration_grants_no_more_than_the_process_has(stage):
    pd = Pd(stage.consumer, stage.listener.context)
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    read_only = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    forbidden = read_only + mmap.PAGESIZE
    for address, protection in (read_only, mmap.PROT_READ), (forbidden, 0):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), mmap.PAGESIZE, protection) == 0

    def register(address, access):
        call("ibv_dereg_mr", create("ibv_reg_mr", pd.pointer, address, 8, access))

    register(read_only, Access.REMOTE_READ)
    for address, access in (
        (read_only, Access.LOCAL_WRITE), (read_only, Access.REMOTE_WRITE),
        (read_only, Access.LOCAL_WRITE | Access.REMOTE_ATOMIC),
        (forbidden, Access.REMOTE_READ), (0xFFFFFFFF81000000, Access.REMOTE_READ),
    ):
        with pytest.raises(OSError, match="ibv_reg_mr"):
            register(address, access)
