# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Verbs objects, driven from inside the test process. A refused call raises OSError."""

import ctypes
import itertools
import mmap
import os
import select
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import rig
import verbs_abi as abi
from verbs_abi import Access, Async, Flag, Op, QpState, Sge, Status, call, create, invoke

# How long to wait for what must happen, and to watch for what must not.
PATIENCE_S = 20.0 * rig.SLOWDOWN
QUIET_S = 0.15


def readable(fd: int, timeout_s: float) -> bool:
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return bool(poller.poll(timeout_s * 1000))


def eventually(condition: Callable[[], object], timeout_s: float = PATIENCE_S) -> bool:
    """Polls far more often than rig.wait_for: most waits here last a millisecond."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return bool(condition())
        time.sleep(0.002)
    return True


class Resource:
    """Something that its owner destroys, unless a test has closed it before."""

    rank = 0  # An owner closes the lowest ranks first.

    def __init__(self, owner: "Owner", pointer: int, destructor: str) -> None:
        self.owner = owner
        self.pointer = pointer
        self._destructor = destructor
        owner.resources.append(self)

    def close(self) -> None:
        if self.pointer:
            self._destroy()
            self.pointer = 0
            self.owner.resources.remove(self)

    def _destroy(self) -> None:
        call(self._destructor, self.pointer)


class Owner:
    def __init__(self) -> None:
        self.resources: list[Resource] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for resource in sorted(self.resources, key=lambda resource: resource.rank):
            resource.close()


class EventSource(Resource):
    """A resource with asynchronous events, which all come through its context's one file."""

    _lock = threading.Lock()
    _events: defaultdict[int, list[Async]] = defaultdict(list)
    context: int

    def events(self) -> list[Async]:
        """Returns all the asynchronous events that it has had so far."""
        with self._lock:
            while readable(abi.Context.from_address(self.context).async_fd, 0):
                event = abi.AsyncEvent()
                call("ibv_get_async_event", self.context, event)
                self._events[event.element].append(Async(event.type))
                invoke("ibv_ack_async_event", event)
            return list(self._events[self.pointer])

    def wait_event(self, kind: Async) -> None:
        assert eventually(lambda: kind in self.events()), f"no {kind.name} in {self.events()}"

    def _destroy(self) -> None:
        with self._lock:
            super()._destroy()
            self._events.pop(self.pointer, None)


class Pd(Resource):
    rank = 6

    def __init__(self, owner: Owner, context: int) -> None:
        super().__init__(owner, create("ibv_alloc_pd", context), "ibv_dealloc_pd")
        self.context = context

    def register(self, content: int | bytes, access: Access = Access.ALL, **how: Any) -> "Region":
        return Region(self, content, access, **how)


class Region(Resource):
    """Registered memory of a given size or content, between two unregistered guards."""

    rank = 3
    GUARD = b"\xa5" * 64

    def __init__(self, pd: Pd, content: int | bytes, access: Access, *,
                 iova: int | None = None, misalign: int = 0) -> None:
        data = bytes(content)
        guard = self.GUARD + self.GUARD[:misalign]
        self._guards = guard + self.GUARD
        self._start, self.size = len(guard), len(data)
        self._memory = mmap.mmap(-1, len(data) + len(self._guards), flags=mmap.MAP_PRIVATE)
        self._memory[:] = guard + data + self.GUARD
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory, self._start))
        self.iova = self.address if iova is None else iova
        mr = create("ibv_reg_mr_iova2", pd.pointer, self.address, self.size, self.iova, access)
        super().__init__(pd.owner, mr, "ibv_dereg_mr")
        self.lkey: int = abi.Mr.from_address(mr).lkey
        self.rkey: int = abi.Mr.from_address(mr).rkey

    @property
    def data(self) -> bytes:
        """The content, after a check that nothing was written around it."""
        end = self._start + self.size
        assert self._memory[: self._start] + self._memory[end:] == self._guards, "a guard changed"
        return self._memory[self._start : end]

    def store(self, data: bytes, offset: int = 0) -> None:
        assert offset + len(data) <= self.size
        self._memory[self._start + offset : self._start + offset + len(data)] = data

    def sge(self, offset: int = 0, length: int | None = None) -> Sge:
        return Sge(self.iova + offset, self.size - offset if length is None else length, self.lkey)


class Window(Resource):
    rank = 2

    def __init__(self, pd: Pd, kind: int = 2) -> None:
        super().__init__(pd.owner, create("shim_alloc_mw", pd.pointer, kind), "shim_dealloc_mw")
        self.kind = kind
        self.rkey: int = abi.Mw.from_address(self.pointer).rkey


@dataclass(frozen=True)
class Completion:
    wr_id: int
    status: Status
    opcode: int
    vendor_err: int
    byte_len: int
    imm_or_rkey: int
    qp_num: int
    flags: int

    @property
    def immediate(self) -> bytes:
        return bytes(ctypes.c_uint32(self.imm_or_rkey))


class Cq(EventSource):
    rank = 5

    def __init__(self, owner: Owner, context: int, entries: int = 256, vector: int = 0) -> None:
        self.context = context
        self._channel = create("ibv_create_comp_channel", context)
        try:
            cq = create("ibv_create_cq", context, entries, None, self._channel, vector)
        except OSError:
            call("ibv_destroy_comp_channel", self._channel)
            raise
        super().__init__(owner, cq, "ibv_destroy_cq")

    def _destroy(self) -> None:
        super()._destroy()
        call("ibv_destroy_comp_channel", self._channel)

    def poll(self, most: int = 256) -> list[Completion]:
        entries = (abi.Wc * most)()
        count = invoke("shim_poll_cq", self.pointer, most, entries)
        if count < 0:
            raise OSError(-count, f"ibv_poll_cq: {os.strerror(-count)}")
        return [
            Completion(wc.wr_id, Status(wc.status), wc.opcode, wc.vendor_err, wc.byte_len,
                       wc.imm_or_rkey, wc.qp_num, wc.flags)
            for wc in entries[:count]
        ]

    def take(self, count: int) -> list[Completion]:
        """Waits for the next completions, whatever their status."""
        taken: list[Completion] = []

        def enough() -> bool:
            taken.extend(self.poll(count - len(taken)) if len(taken) < count else [])
            return len(taken) == count

        assert eventually(enough), f"{count} completions are due, and there are only {taken}"
        return taken

    def next(self) -> Completion:
        return self.take(1)[0]

    def succeed(self, count: int = 1) -> list[Completion]:
        taken = self.take(count)
        assert all(wc.status == Status.SUCCESS for wc in taken), taken
        return taken

    def stays_empty(self) -> bool:
        time.sleep(QUIET_S)
        return not self.poll()

    def arm(self, solicited_only: bool = False) -> None:
        call("shim_req_notify_cq", self.pointer, solicited_only)

    def notified(self, timeout_s: float = PATIENCE_S) -> bool:
        if not readable(abi.CompChannel.from_address(self._channel).fd, timeout_s):
            return False
        call("ibv_get_cq_event", self._channel, ctypes.c_void_p(), ctypes.c_void_p())
        invoke("ibv_ack_cq_events", self.pointer, 1)
        return True


# Local memory: a whole region, a part of one, a list of those, or nothing.
Local = Region | Sge | Sequence[Region | Sge]


class WorkQueue(EventSource):
    """Every post returns its wr_id, and those count from 1 over all queues of the object."""

    _post_recv: str

    def __init__(self, pd: Pd, pointer: int, destructor: str) -> None:
        super().__init__(pd.owner, pointer, destructor)
        self.pd = pd
        self.context = pd.context
        self._wr_ids = itertools.count(1)

    def _post(self, function: str, wr: abi.SendWr | abi.RecvWr, local: Local) -> int:
        parts = local if isinstance(local, Sequence) else [local]
        sges = (Sge * len(parts))(*(p.sge() if isinstance(p, Region) else p for p in parts))
        wr.wr_id = wr_id = next(self._wr_ids)
        wr.sg_list, wr.num_sge = ctypes.addressof(sges), len(sges)
        call(function, self.pointer, wr)
        return wr_id

    def recv(self, local: Local = ()) -> int:
        return self._post(self._post_recv, abi.RecvWr(), local)


class Srq(WorkQueue):
    rank = 4
    _post_recv = "shim_post_srq_recv"

    def __init__(self, pd: Pd, depth: int = 16, sges: int = 1) -> None:
        attributes = abi.SrqInitAttr(None, abi.SrqAttr(depth, sges, 0))
        super().__init__(pd, create("ibv_create_srq", pd.pointer, attributes), "ibv_destroy_srq")

    def arm(self, limit: int) -> None:
        call("ibv_modify_srq", self.pointer, abi.SrqAttr(limit=limit), abi.SRQ_LIMIT_MASK)


class Qp(WorkQueue):
    """The queue pair of a connection id. Requests are signalled unless `flags` says otherwise."""

    _post_recv = "shim_post_recv"

    def __init__(self, cm_id: int, pd: Pd, *, send_cq: Cq | None = None, recv_cq: Cq | None = None,
                 srq: Srq | None = None, depth: int = 64, sges: int = 4, inline: int = 64) -> None:
        self._cm_id = abi.CmId.from_address(cm_id)
        self.send_cq = send_cq or Cq(pd.owner, pd.context, depth)
        self.recv_cq = recv_cq or Cq(pd.owner, pd.context, depth)
        attributes = abi.QpInitAttr(None, self.send_cq.pointer, self.recv_cq.pointer,
                                    srq.pointer if srq else None,
                                    depth, depth, sges, sges, inline, abi.QPT_RC, 0)
        call("rdma_create_qp", cm_id, pd.pointer, attributes)
        super().__init__(pd, self._cm_id.qp, "ibv_destroy_qp")
        self.number: int = abi.Qp.from_address(self.pointer).qp_num

    def _destroy(self) -> None:
        super()._destroy()
        self._cm_id.qp = None

    def query(self) -> abi.QpAttr:
        attributes = abi.QpAttr()
        call("ibv_query_qp", self.pointer, attributes, abi.QP_STATE_MASK, abi.QpInitAttr())
        return attributes

    def move_to(self, state: QpState) -> None:
        call("ibv_modify_qp", self.pointer, abi.QpAttr(state), abi.QP_STATE_MASK)

    def post(self, opcode: Op, local: Local = (), flags: Flag = Flag.SIGNALED, **wr: Any) -> int:
        request = abi.SendWr(opcode=opcode, send_flags=flags, **wr)
        return self._post("shim_post_send", request, local)

    def send(self, local: Local = (), invalidate: int | None = None, **more: Any) -> int:
        if invalidate is None:
            return self.post(Op.SEND, local, **more)
        return self.post(Op.SEND_WITH_INV, local, imm_or_rkey=invalidate, **more)

    def write(self, local: Local, rkey: int, to: int, immediate: bytes = b"", **more: Any) -> int:
        if immediate:
            more["imm_or_rkey"] = ctypes.c_uint32.from_buffer_copy(immediate)
        opcode = Op.WRITE_WITH_IMM if immediate else Op.WRITE
        return self.post(opcode, local, remote_addr=to, rkey_or_compare_add=rkey, **more)

    def read(self, local: Local, rkey: int, to: int, **more: Any) -> int:
        return self.post(Op.READ, local, remote_addr=to, rkey_or_compare_add=rkey, **more)

    def fetch_add(self, local: Local, rkey: int, to: int, addend: int, **more: Any) -> int:
        return self.post(Op.FETCH_ADD, local, remote_addr=to, atomic_rkey=rkey,
                         rkey_or_compare_add=addend, **more)

    def cmp_swap(self, local: Local, rkey: int, to: int, compare: int, swap: int,
                 **more: Any) -> int:
        return self.post(Op.CMP_SWAP, local, remote_addr=to, atomic_rkey=rkey,
                         rkey_or_compare_add=compare, swap=swap, **more)

    def invalidate(self, rkey: int, **more: Any) -> int:
        return self.post(Op.LOCAL_INV, imm_or_rkey=rkey, **more)

    def bind(self, window: Window, region: Region, access: Access, offset: int = 0,
             length: int | None = None) -> int:
        """Posts a bind, under a new key that `window.rkey` then holds."""
        part = region.sge(offset, length)
        info = abi.BindInfo(region.pointer, part.addr, part.length, access)
        if window.kind == 2:
            window.rkey = window.rkey & ~0xFF | (window.rkey + 1) & 0xFF
            return self.post(Op.BIND_MW, mw=window.pointer, mw_rkey=window.rkey, bind_info=info)
        wr_id = next(self._wr_ids)
        call("shim_bind_mw", self.pointer, window.pointer, abi.MwBind(wr_id, Flag.SIGNALED, info))
        window.rkey = abi.Mw.from_address(window.pointer).rkey
        return wr_id
