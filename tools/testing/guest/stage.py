# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Sets a consumer of weft against scripted peers, which live across a veth pair."""

import functools
import socket
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import pytest

import mpa
import rdmap
import rig
from consumer import Consumer, Endpoint, Listener
from mpa import Rtr, Startup
from peer import Peer
from rdmap import Read, Segment, pattern
from verbs import PATIENCE_S, Completion, Qp, Region
from verbs_abi import Access, Cm, Status

# weft's role in the start-up.
both_roles = pytest.mark.parametrize("role", ["initiator", "responder"])

MAX_READS = 128
# What TCP takes from the MSS.
TIMESTAMP_OPTION = 12
# More than TCP will take on a narrow stage while the peer does not read.
STALLING_SIZE = 256 * 1024


class Origin(IntEnum):
    RECEIVED = 1
    LOCAL = 2
    LOST = 3

    def vendor_err(self, cause: str) -> int:
        return self << 16 | rdmap.cause_number(cause)


CONNECTION_LOST = Origin.LOST.vendor_err("2/0/01")


def outcomes(completions: list[Completion]) -> list[tuple[int, Status, int]]:
    return [(wc.wr_id, wc.status, wc.vendor_err) for wc in completions]


@dataclass
class Connection:
    """A scripted peer, and the endpoint of weft that faces it."""

    peer: Peer
    end: Endpoint

    @property
    def qp(self) -> Qp:
        return self.end.qp

    def register(self, content: int | bytes, access: Access = Access.ALL, **how: Any) -> Region:
        return self.qp.pd.register(content, access, **how)

    def post_receive(self, size: int = 64) -> Region:
        region = self.register(size)
        self.qp.recv(region)
        return region

    def accept(self, **parameters: Any) -> Startup:
        """Accepts the peer's Request, and returns the Reply."""
        self.end.accept(**parameters)
        return self.peer.receive_startup()

    def complete_accept(self, rtr: Segment | None = None, **parameters: Any) -> Startup:
        reply = self.accept(**parameters)
        assert reply.key == mpa.REPLY_KEY and not reply.reject
        if reply.peer_to_peer:
            self.peer.send_rtr(reply.rtr, rtr)
        self.end.expect(Cm.ESTABLISHED)
        return reply

    def complete_connect(self, reply: Startup) -> Rtr:
        """Answers weft's Request, and returns the kind of RTR that followed."""
        self.peer.send_startup(reply)
        kind = self.peer.receive_rtr() if reply.peer_to_peer else Rtr.NONE
        self.end.expect(Cm.ESTABLISHED)
        return kind

    def check_inbound(self, size: int = 37) -> None:
        sink = self.post_receive(size)
        self.peer.send(*rdmap.send(pattern(size)).split())
        assert self.qp.recv_cq.succeed()[0].byte_len == size
        assert sink.data == pattern(size)

    def check_outbound(self, size: int = 41) -> None:
        wr_id = self.qp.send(self.register(pattern(size)))
        self.peer.expect(rdmap.send(pattern(size)))
        assert self.qp.send_cq.succeed()[0].wr_id == wr_id

    def check_traffic(self, size: int = 37) -> None:
        self.check_inbound(size)
        self.check_outbound(size)

    def largest_ulpdu(self, size: int) -> int:
        """Has weft write so many octets, and returns the size of its largest segment."""
        self.qp.write(self.register(pattern(size)), 1, 0)
        segments = self.peer.segments()
        assert b"".join(segment.payload for segment in segments) == pattern(size)
        self.qp.send_cq.succeed()
        return max(len(segment.encode()) for segment in segments)

    def check_ord(self, limit: int) -> None:
        """Shows that exactly so many Reads go out unanswered, and one more waits its turn."""
        sink = self.register(1)
        for _ in range(limit + 1):
            self.qp.read(sink, 1, 0)
        requests = [Read.of(self.peer.receive()) for _ in range(limit)]
        assert self.peer.silent()
        self.peer.send(*(request.response(b"x") for request in requests))
        self.peer.send(Read.of(self.peer.receive()).response(b"x"))
        self.qp.send_cq.succeed(limit + 1)

    def stall_responses(self) -> Read:
        """Asks for a Read that cannot be finished before the peer reads, on a narrow stage."""
        source = self.register(pattern(STALLING_SIZE))
        request = rdmap.read(source.rkey, source.iova, source.size)
        self.peer.send(request.segment())
        return request

    def check_ird(self, count: int) -> None:
        """Shows that so many Reads can be owed at once, on a narrow stage."""
        first = self.stall_responses()
        others = [rdmap.read(first.source_stag, first.source_to + n, 8) for n in range(1, count)]
        self.peer.put(self.peer.frame(*(request.segment() for request in others)))
        self.check_inbound()
        self.peer.expect(first.response(pattern(STALLING_SIZE)))
        for n, request in enumerate(others, 1):
            self.peer.expect(request.response(pattern(8, n)))

    def check_ended(self, vendor_err: int) -> None:
        """The consumer hears of the end, and a request posted now is flushed with its cause."""
        self.end.expect(Cm.DISCONNECTED)
        wr_id = self.qp.send()
        while (wc := self.qp.send_cq.next()).wr_id != wr_id:
            assert wc.status != Status.SUCCESS
        assert (wc.status, hex(wc.vendor_err)) == (Status.FLUSH_ERR, hex(vendor_err))

    def check_closed_after(self, cause: str) -> None:
        assert self.peer.end() == "FIN"
        self.peer.sock.close()
        self.check_ended(Origin.LOCAL.vendor_err(cause))

    def check_terminate(self, cause: str, echo: Segment | None = None,
                        request: Read | None = None) -> None:
        """weft's next message is this Terminate, and its last."""
        self.peer.expect(rdmap.terminate(cause, echo, request))
        self.check_closed_after(cause)

    def check_refused(self, segment: Segment, cause: str) -> None:
        self.check_terminate(cause, self.peer.send(segment))

    def check_read_refused(self, request: Read, cause: str) -> None:
        self.check_terminate(cause, self.peer.send(request.segment()), request)

    def check_connect_failed(self, kind: Cm = Cm.CONNECT_ERROR) -> int:
        """The connect has one outcome, a failure, whose status this returns."""
        status = self.end.expect(kind).status
        assert status < 0 and not self.end.has_event(0.03)
        return status


class Stage(ExitStack):
    """What one test makes, and the settings that it changes, undone when it ends."""

    def __init__(self, link: rig.Link, far: rig.Link) -> None:
        super().__init__()
        self.link = link
        self.far = far
        self.consumer = self.enter_context(Consumer())
        self.socket_options: list[tuple[int, int, int]] = []

    def override(self, file: Path, value: object) -> None:
        self.callback(file.write_text, file.read_text())
        file.write_text(f"{value}\n")

    def set(self, setting: str, value: object) -> None:
        self.override(self.link.path / setting, value)

    def set_mtu(self, mtu: int) -> None:
        for link in (self.link, self.far):
            command = ["ip", "link", "set", link.netdev, "mtu"]
            link.sh([*command, str(mtu)])
            self.callback(link.sh, [*command, "1500"])

    def narrow(self) -> None:
        """Gives new connections small buffers, so that a peer that does not read stalls weft."""
        if rig.PCI:
            rig.sh(["rnic-control", "narrow"])
            self.callback(rig.sh, ["rnic-control", "widen"])
        else:
            self.override(Path("/proc/sys/net/ipv4/tcp_wmem"), "4096 16384 32768")
        self.socket_options.append((socket.SOL_SOCKET, socket.SO_RCVBUF, 16384))

    def watch(self, counter: str) -> Callable[[], int]:
        """Returns a function that tells how much a counter has risen since now."""
        start = self.link.counter(counter)
        return lambda: self.link.counter(counter) - start

    def _new_socket(self) -> socket.socket:
        return socket.socket()

    def _new_peer(self, sock: socket.socket) -> Peer:
        return Peer(sock)

    def _socket(self) -> socket.socket:
        with rig.namespace(self.far.ns):
            sock = self.enter_context(self._new_socket())
        sock.settimeout(PATIENCE_S)
        for option in self.socket_options:
            sock.setsockopt(*option)
        return sock

    @functools.cached_property
    def listener(self) -> Listener:
        return self.consumer.listen(self.link.address)

    @functools.cached_property
    def server(self) -> socket.socket:
        """The peers' listening socket."""
        sock = self._socket()
        sock.bind((self.far.address, 0))
        sock.listen()
        return sock

    def dial(self) -> Peer:
        """Opens a connection to weft's listener."""
        sock = self._socket()
        sock.connect(self.listener.address)
        return self._new_peer(sock)

    def answer(self) -> Peer:
        """Takes weft's next connection and its Request."""
        peer = self._new_peer(self.enter_context(self.server.accept()[0]))
        assert peer.receive_startup().key == mpa.REQUEST_KEY
        return peer

    def take_request(self, peer: Peer, **qp_options: Any) -> Connection:
        end = self.listener.next()
        end.create_qp(**qp_options)
        return Connection(peer, end)

    def incoming(self, request: Startup, **qp_options: Any) -> Connection:
        """Returns a connection whose Request waits for the consumer's decision."""
        peer = self.dial()
        peer.send_startup(request)
        return self.take_request(peer, **qp_options)

    def outgoing(self, private_data: bytes = b"", ird: int = 8, ord: int = 8,
                 **qp_options: Any) -> Connection:
        """Returns a connection whose Request waits for the peer's Reply."""
        end = self.consumer.resolve(self.server.getsockname(), self.link.address)
        end.create_qp(**qp_options)
        end.connect(private_data, ird, ord)
        return Connection(self.answer(), end)

    def connect(self, role: str = "responder", reads: int = 8, crc: bool = True,
                markers: bool = False, **qp_options: Any) -> Connection:
        """Returns a connection on which both sides may send, and weft has sent no Send.

        `reads` is every IRD and ORD; `crc` and `markers` are what the peer asks for.
        """
        wishes = {"ird": reads, "ord": reads, "crc": crc, "markers": markers}
        if role == "responder":
            connection = self.incoming(mpa.request(rtr=Rtr.WRITE, **wishes), **qp_options)
            connection.complete_accept(ird=reads, ord=reads)
        else:
            connection = self.outgoing(ird=reads, ord=reads, **qp_options)
            connection.complete_connect(mpa.reply(**wishes))
        return connection
