# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The scripted peer over SCTP (RFC 5043), and a stage for it.

It numbers its chunks itself, so a test can send them in any order. All that it receives
must be unordered, and numbered without a gap.
"""

import io
import socket
import struct
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import mpa
import rig
from mpa import Startup
from peer import Peer
from rdmap import Segment
from stage import Connection, Stage
from verbs import PATIENCE_S, QUIET_S, readable

ADAPTATION_DDP = 1
SEGMENT, CONTROL = 16, 17

# From <linux/sctp.h>.
INITMSG, NODELAY, ADAPTATION_LAYER, STATUS, RECVRCVINFO, EVENT = 2, 3, 7, 14, 32, 127
GET_PEER_ADDRS = 108
SNDINFO, RCVINFO = 2, 3
UNORDERED = 1
ADAPTATION_INDICATION = 0x8007
MSG_NOTIFICATION = 0x8000
SO_SNDBUFFORCE = 32


class Code(IntEnum):
    INITIATE = 1
    ACCEPT = 2
    REJECT = 3
    TERMINATE = 4
    ENHANCED_INITIATE = 5
    ENHANCED_ACCEPT = 6
    ENHANCED_REJECT = 7


@dataclass(frozen=True)
class Chunk:
    ppid: int
    ssn: int
    body: bytes


def control(code: int, private_data: bytes = b"") -> bytes:
    return code.to_bytes(2) + private_data


def control_of(frame: Startup) -> bytes:
    code = Code.INITIATE if frame.key == mpa.REQUEST_KEY else Code.ACCEPT + frame.reject
    return control(code + 4 * frame.enhanced, frame.encode()[mpa.HEADER.size :])


def startup_of(body: bytes) -> Startup:
    code = Code(int.from_bytes(body[:2]))
    assert code != Code.TERMINATE
    enhanced = code > Code.TERMINATE
    plain = code - 4 * enhanced
    key = mpa.REQUEST_KEY if plain == Code.INITIATE else mpa.REPLY_KEY
    flags = (plain == Code.REJECT) << 5 | enhanced << 4
    header = mpa.HEADER.pack(key, flags, 1 + enhanced, len(body) - 2)
    return Startup.read(io.BytesIO(header + body[2:]).read)


def new_socket(adaptation: int, streams: tuple[int, int]) -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP)
    sock.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 20)
    for name, value in (
        (ADAPTATION_LAYER, struct.pack("I", adaptation)),
        (INITMSG, struct.pack("4H", *streams, 0, 0)),
        (EVENT, struct.pack("iHBx", 0, ADAPTATION_INDICATION, 1)),
        (NODELAY, struct.pack("i", 1)),
        (RECVRCVINFO, struct.pack("i", 1)),
    ):
        sock.setsockopt(socket.IPPROTO_SCTP, name, value)
    sock.settimeout(PATIENCE_S)
    return sock


class Association:
    def __init__(self, sock: socket.socket) -> None:
        sock.settimeout(PATIENCE_S)
        self.sock = sock
        self.adaptation: int | None = None  # weft's, once anything has been read
        self.inbox: defaultdict[int, dict[int, Chunk]] = defaultdict(dict)

    def put(self, stream: int, ppid: int, data: bytes, flags: int = UNORDERED) -> None:
        info = struct.pack("HHIIi", stream, flags, socket.htonl(ppid), 0, 0)
        self.sock.sendmsg([data], [(socket.IPPROTO_SCTP, SNDINFO, info)])

    def read(self) -> bool:
        """Files the next chunk. Returns False once weft has shut the association down."""
        data, controls, flags, _ = self.sock.recvmsg(1 << 16, 64)
        if flags & MSG_NOTIFICATION:
            self.adaptation = struct.unpack_from("I", data, 8)[0]
        elif data:
            stream, _, how, ppid = struct.unpack_from("HHHI", controls[0][2])
            chunk = Chunk(socket.ntohl(ppid), int.from_bytes(data[:2]), data[2:])
            assert flags & socket.MSG_EOR and how & UNORDERED, chunk
            assert chunk.ppid in (SEGMENT, CONTROL) and chunk.ssn not in self.inbox[stream]
            self.inbox[stream][chunk.ssn] = chunk
        return bool(data)

    def end(self) -> str:
        """Waits for the association's end, and returns "SHUTDOWN" or "ABORT"."""
        try:
            while self.read():
                pass
        except ConnectionResetError:
            return "ABORT"
        return "SHUTDOWN"

    def abort(self) -> None:
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.sock.close()

    def stream_counts(self) -> tuple[int, int]:
        """Returns the numbers of streams from weft and to weft."""
        return struct.unpack_from("HH", self.sock.getsockopt(socket.IPPROTO_SCTP, STATUS, 256), 16)

    def nr_paths(self) -> int:
        """Returns how many addresses weft has named as its own."""
        answer = self.sock.getsockopt(socket.IPPROTO_SCTP, GET_PEER_ADDRS, 1024)
        return int(struct.unpack_from("iI", answer)[1])


class Session(Peer):
    """A session on one stream. A Terminate chunk is its FIN."""

    def __init__(self, association: Association, stream: int = 0) -> None:
        super().__init__(association.sock)
        self.association = association
        self.stream = stream
        self.next_out = self.next_in = 0

    # Chunks

    def reserve(self, body: bytes | Segment, ppid: int = SEGMENT) -> Chunk:
        """Gives a chunk the next DDP-SSN, and leaves it to the caller when to send it."""
        octets = self.number(body).encode() if isinstance(body, Segment) else body
        self.next_out += 1
        return Chunk(ppid, (self.next_out - 1) % 65536, octets)

    def reserve_all(self, *segments: Segment) -> list[Chunk]:
        return [self.reserve(segment) for segment in segments]

    def put_chunks(self, *chunks: Chunk) -> None:
        for chunk in chunks:
            self.association.put(self.stream, chunk.ppid, chunk.ssn.to_bytes(2) + chunk.body)

    def chunk(self) -> Chunk:
        inbox, ssn = self.association.inbox[self.stream], self.next_in % 65536
        while ssn not in inbox:
            assert self.association.read(), f"SHUTDOWN, where chunk {ssn} is due"
        self.next_in += 1
        return inbox.pop(ssn)

    def control(self) -> bytes:
        chunk = self.chunk()
        assert chunk.ppid == CONTROL, chunk
        return chunk.body

    def send_control(self, code: int, private_data: bytes = b"") -> None:
        self.put_chunks(self.reserve(control(code, private_data), CONTROL))

    # What differs from TCP

    def silent(self, seconds: float = QUIET_S) -> bool:
        with suppress(ConnectionResetError):
            while readable(self.sock.fileno(), seconds) and self.association.read():
                pass
        return not self.association.inbox[self.stream]

    def end(self) -> str:
        assert self.control() == control(Code.TERMINATE)
        return "FIN"

    def fin(self) -> None:
        self.send_control(Code.TERMINATE)

    def send_startup(self, frame: Startup) -> None:
        self.ours = frame
        self.put_chunks(self.reserve(control_of(frame), CONTROL))

    def receive_startup(self) -> Startup:
        self.theirs = startup_of(self.control())
        return self.theirs

    def _put_segments(self, segments: list[Segment]) -> None:
        self.put_chunks(*self.reserve_all(*segments))

    def _get_segment(self) -> bytes:
        chunk = self.chunk()
        assert chunk.ppid == SEGMENT, chunk
        return chunk.body


class SctpStage(Stage):
    """For a link whose transport is SCTP. Each peer of this stage is a Session."""

    adaptation = ADAPTATION_DDP
    streams = (16, 16)  # outbound, and the most inbound

    def _new_socket(self) -> socket.socket:
        return new_socket(self.adaptation, self.streams)

    def _new_peer(self, sock: socket.socket) -> Peer:
        return Session(Association(sock))

    def beside(self, first: Session, stream: int, **qp_options: Any) -> Connection:
        """Returns another connection on the same association, on which both sides may send."""
        peer = Session(first.association, stream)
        peer.send_startup(mpa.request(rtr=mpa.Rtr.WRITE))
        connection = self.take_request(peer, **qp_options)
        connection.complete_accept()
        return connection


def choose(*links: rig.Link) -> None:
    for link in links:
        link.transport = "sctp"
        link.set("transport", "sctp")
