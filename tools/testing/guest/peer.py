# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A scripted iWARP peer on a plain TCP socket: it sends whatever it is told to.

All that it receives must keep the rules that hold for every sender: good
framing, each queue's MSNs in order, and messages whole and without gaps.
"""

import ctypes
import socket
import struct
from collections import Counter

import rdmap
from mpa import Framing, Rtr, Startup
from rdmap import Opcode, Read, Segment
from verbs import PATIENCE_S, QUIET_S, readable

RTR_MESSAGES = {
    Rtr.SEND: rdmap.send(),
    Rtr.WRITE: rdmap.write(1, 0),
    Rtr.READ: Read(1, 0, 0, 1, 0).segment(),
}

SO_ATTACH_FILTER = 26
BPF_RETURN = 6


def deafen(sock: socket.socket) -> None:
    """Has a socket drop every packet unanswered, as if its host were gone."""
    keep_nothing = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RETURN, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(keep_nothing))
    sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)


class Peer:
    ours: Startup
    theirs: Startup

    def __init__(self, sock: socket.socket) -> None:
        if sock.proto != socket.IPPROTO_SCTP:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(PATIENCE_S)
        self.sock = sock
        self.tx = Framing()
        self.rx = Framing()
        self._unread = bytearray()
        self._messages_sent: Counter[int] = Counter()
        self._messages_received: Counter[int] = Counter()

    # Octets

    def put(self, octets: bytes) -> None:
        self.sock.sendall(octets)

    def get(self, count: int) -> bytes:
        while len(self._unread) < count:
            more = self.sock.recv(65536)
            assert more, f"FIN after {self._unread[:100].hex()!r}, where {count} octets are due"
            self._unread += more
        octets = bytes(self._unread[:count])
        del self._unread[:count]
        return octets

    def silent(self, seconds: float = QUIET_S) -> bool:
        """Is true if neither an octet nor the stream's end comes for a while."""
        return not self._unread and not readable(self.sock.fileno(), seconds)

    def end(self) -> str:
        """Waits for the stream's end, which must come next, and returns "FIN" or "RST"."""
        try:
            self._unread += self.sock.recv(100)
        except ConnectionResetError:
            assert not self._unread, self._unread.hex()
            return "RST"
        assert not self._unread, self._unread[:100].hex()
        return "FIN"

    def fin(self) -> None:
        self.sock.shutdown(socket.SHUT_WR)

    def reset(self) -> None:
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.sock.close()

    def hang_up(self, how: str) -> None:
        {"FIN": self.fin, "RST": self.reset}[how]()

    # Start-up

    def startup_octets(self, frame: Startup) -> bytes:
        """Adopts a Request or Reply, and leaves it to the caller to send it."""
        self.ours = frame
        self._agree()
        return frame.encode()

    def send_startup(self, frame: Startup) -> None:
        self.put(self.startup_octets(frame))

    def receive_startup(self) -> Startup:
        self.theirs = Startup.read(self.get)
        self._agree()
        return self.theirs

    def _agree(self) -> None:
        """Sets the framing, once both frames are known."""
        if hasattr(self, "ours") and hasattr(self, "theirs"):
            crc = self.ours.crc or self.theirs.crc
            self.tx = Framing(crc, self.theirs.markers)
            self.rx = Framing(crc, self.ours.markers)

    def send_rtr(self, kind: Rtr, message: Segment | None = None) -> None:
        sent = self.send(message or RTR_MESSAGES[kind])
        if kind == Rtr.READ:
            assert self.receive() == Read.of(sent).response()

    def receive_rtr(self) -> Rtr:
        """Takes an RTR, refusing STag 0 as some adapters do, and returns its kind."""
        message = self.receive()
        if message.opcode == Opcode.READ_REQUEST:
            request = Read.of(message)
            assert request.size == 0 and request.sink_stag and request.source_stag, request
            self.send(request.response())
            return Rtr.READ
        assert not message.payload, message
        if message.opcode == Opcode.WRITE:
            assert message.stag
            return Rtr.WRITE
        assert message == rdmap.send().but(msn=1)
        return Rtr.SEND

    # Messages

    def number(self, segment: Segment) -> Segment:
        """Gives an untagged segment without an MSN that of its queue's current message."""
        if segment.queue is None or segment.msn is not None:
            return segment
        segment = segment.but(msn=self._messages_sent[segment.queue] + 1)
        self._messages_sent[segment.queue or 0] += segment.last
        return segment

    def frame(self, *segments: Segment) -> bytes:
        return b"".join(self.tx.frame(self.number(segment).encode()) for segment in segments)

    def send(self, *segments: Segment) -> Segment:
        """Sends segments in one call, and returns the last one as it went out."""
        numbered = [self.number(segment) for segment in segments]
        self._put_segments(numbered)
        return numbered[-1]

    def _put_segments(self, segments: list[Segment]) -> None:
        self.put(self.frame(*segments))

    def _get_segment(self) -> bytes:
        return self.rx.read(self.get)

    def segment(self) -> Segment:
        segment = Segment.decode(self._get_segment())
        if segment.queue is not None:
            assert segment.msn == self._messages_received[segment.queue] + 1, segment
            self._messages_received[segment.queue] += segment.last
        return segment

    def segments(self) -> list[Segment]:
        """Returns the next message's segments, which only a Terminate may interrupt."""
        parts = [self.segment()]
        assert parts[0].queue is None or parts[0].offset == 0
        while not (before := parts[-1]).last:
            parts.append(part := self.segment())
            if part.opcode == Opcode.TERMINATE:
                break
            assert (part.opcode, part.queue) == (before.opcode, before.queue)
            assert part.stag == before.stag
            assert part.offset == before.offset + len(before.payload)
        return parts

    def receive(self) -> Segment:
        """Returns the next message as one segment."""
        parts = self.segments()
        assert parts[-1].opcode == parts[0].opcode, f"cut short by {parts[-1]}"
        return parts[0].but(payload=b"".join(part.payload for part in parts), last=True)

    def expect(self, message: Segment) -> Segment:
        """Takes the next message, which must be this one but for its MSN."""
        received = self.receive()
        assert received == message.but(msn=received.msn), received
        return received

    def until_terminate(self) -> tuple[list[Segment], Segment]:
        """Returns the segments that come before a Terminate, and the Terminate."""
        parts = self.segments()
        while parts[-1].opcode != Opcode.TERMINATE:
            parts += self.segments()
        return parts[:-1], parts[-1]

    def sync(self) -> None:
        """Returns when all that was sent has been acted on, as an empty Read proves."""
        self.send_rtr(Rtr.READ)
