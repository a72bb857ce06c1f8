# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""An rdma_cm consumer inside the test process. It destroys all that it made when it ends.

    with Consumer() as consumer:
        client, server = consumer.pair("192.0.2.1")
        sink = server.qp.pd.register(5)
        server.qp.recv(sink)
        client.qp.send(client.qp.pd.register(b"hello"))
        server.qp.recv_cq.succeed()

librdmacm keeps a device open until the process ends. weft can be removed all the
same, but the removal of a siw link that was used here would wait for ever.
"""

import ctypes
import socket
import struct
from dataclasses import dataclass
from typing import Any

import verbs_abi as abi
from verbs import PATIENCE_S, QUIET_S, Owner, Pd, Qp, Resource, readable
from verbs_abi import Cm, call, create, invoke

Address = tuple[str, int]
# Over veth the kernel can miss the answer to its own ARP request, and then waits this out.
RESOLVE_MS = 2000
OPTION_ID = OPTION_ID_TOS = 0


def sockaddr(address: Address) -> bytes:
    host, port = address
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    flow_label = bytes(4 if family == socket.AF_INET6 else 0)
    start = struct.pack("=HH", family, socket.htons(port)) + flow_label
    return (start + socket.inet_pton(family, host)).ljust(28, b"\0")


@dataclass(frozen=True)
class Event:
    kind: Cm
    status: int
    private_data: bytes
    peer_ird: int
    peer_ord: int
    cm_id: int


class Id(Resource):
    """A connection id with an event channel of its own."""

    rank = 1

    def __init__(self, owner: Owner, requested: int | None = None) -> None:
        self._channel = create("rdma_create_event_channel")
        cm_id = ctypes.c_void_p(requested)
        if requested:
            call("rdma_migrate_id", requested, self._channel)
        else:
            call("rdma_create_id", self._channel, cm_id, None, abi.PS_TCP)
        super().__init__(owner, cm_id.value or 0, "rdma_destroy_id")

    def _destroy(self) -> None:
        super()._destroy()
        invoke("rdma_destroy_event_channel", self._channel)

    @property
    def context(self) -> int:
        return int(abi.CmId.from_address(self.pointer).verbs)

    def set_service_type(self, value: int) -> None:
        call("rdma_set_option", self.pointer, OPTION_ID, OPTION_ID_TOS, bytes([value]), 1)

    def has_event(self, timeout_s: float = QUIET_S) -> bool:
        return readable(ctypes.c_int.from_address(self._channel).value, timeout_s)

    def event(self, timeout_s: float = PATIENCE_S) -> Event:
        assert self.has_event(timeout_s), "no connection event came"
        pointer = ctypes.c_void_p()
        call("rdma_get_cm_event", self._channel, pointer)
        raw = abi.CmEvent.from_address(pointer.value or 0)
        data = ctypes.string_at(raw.conn.private_data, raw.conn.private_data_len)
        event = Event(Cm(raw.event), raw.status, data, raw.conn.initiator_depth,
                      raw.conn.responder_resources, raw.id)
        call("rdma_ack_cm_event", pointer.value)
        return event

    def expect(self, kind: Cm) -> Event:
        event = self.event()
        assert event.kind == kind, event
        return event


class Endpoint(Id):
    """One end of a connection. `connect` and `accept` start it and do not wait."""

    qp: Qp
    request: Event  # on the passive side

    def create_qp(self, pd: Pd | None = None, **options: Any) -> Qp:
        self.qp = Qp(self.pointer, pd or Pd(self.owner, self.context), **options)
        return self.qp

    def _start(self, function: str, private_data: bytes, ird: int, ord: int) -> None:
        data = ctypes.cast(ctypes.c_char_p(private_data), ctypes.c_void_p)
        call(function, self.pointer, abi.ConnParam(data, len(private_data), ird, ord))

    def connect(self, private_data: bytes = b"", ird: int = 8, ord: int = 8) -> None:
        self._start("rdma_connect", private_data, ird, ord)

    def accept(self, private_data: bytes = b"", ird: int = 8, ord: int = 8) -> None:
        self._start("rdma_accept", private_data, ird, ord)

    def reject(self, private_data: bytes = b"") -> None:
        call("rdma_reject", self.pointer, private_data, len(private_data))

    def disconnect(self) -> None:
        call("rdma_disconnect", self.pointer)


class Listener(Id):
    def __init__(self, owner: Owner, address: Address, backlog: int, service_type: int) -> None:
        super().__init__(owner)
        if service_type:
            self.set_service_type(service_type)
        call("rdma_bind_addr", self.pointer, sockaddr(address))
        call("rdma_listen", self.pointer, backlog)
        port = invoke("rdma_get_src_port", self.pointer, result=ctypes.c_uint16)
        self.address = (address[0], socket.ntohs(port))

    def next(self) -> Endpoint:
        """Waits for a request. Its endpoint has no queue pair yet."""
        request = self.expect(Cm.CONNECT_REQUEST)
        endpoint = Endpoint(self.owner, request.cm_id)
        endpoint.request = request
        return endpoint


class Consumer(Owner):
    # rdma_cm would pick ports that TCP may be using: these lie below TCP's own choices.
    _ports = iter(range(20000, 32000))

    def listen(self, host: str, port: int | None = None, backlog: int = 16,
               service_type: int = 0) -> Listener:
        return Listener(self, (host, port or next(self._ports)), backlog, service_type)

    def resolve(self, target: Address, source: str | None = None) -> Endpoint:
        """Returns an endpoint that lacks only its queue pair to connect."""
        endpoint = Endpoint(self)
        local = sockaddr((source, 0)) if source else None
        call("rdma_resolve_addr", endpoint.pointer, local, sockaddr(target), RESOLVE_MS)
        endpoint.expect(Cm.ADDR_RESOLVED)
        call("rdma_resolve_route", endpoint.pointer, RESOLVE_MS)
        endpoint.expect(Cm.ROUTE_RESOLVED)
        return endpoint

    def pair(self, host: str, reads: int = 8, **qp_options: Any) -> tuple[Endpoint, Endpoint]:
        """Connects two new endpoints to each other, and returns the active one first."""
        return self.join(self.listen(host), reads, **qp_options)

    def join(self, listener: Listener, reads: int = 8,
             **qp_options: Any) -> tuple[Endpoint, Endpoint]:
        """Does the same through a given listener, which it uses up."""
        client = self.resolve(listener.address)
        client.create_qp(**qp_options)
        client.connect(ird=reads, ord=reads)
        server = listener.next()
        server.create_qp(**qp_options)
        server.accept(ird=reads, ord=reads)
        client.expect(Cm.ESTABLISHED)
        server.expect(Cm.ESTABLISHED)
        listener.close()
        return client, server
