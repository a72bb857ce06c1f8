# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""DDP and RDMAP for the scripted peer (RFC 5040, RFC 5041, RFC 7306), without I/O."""

import struct
from dataclasses import astuple, dataclass, replace
from enum import IntEnum
from typing import Any, Self

ONES = 2**64 - 1
TAGGED_HEADER = struct.Struct(">BBIQ")
UNTAGGED_HEADER = struct.Struct(">BBIIII")


class Opcode(IntEnum):
    WRITE = 0
    READ_REQUEST = 1
    READ_RESPONSE = 2
    SEND = 3
    SEND_INV = 4
    SEND_SE = 5
    SEND_SE_INV = 6
    TERMINATE = 7
    IMMEDIATE = 8
    IMMEDIATE_SE = 9
    ATOMIC_REQUEST = 10
    ATOMIC_RESPONSE = 11


def pattern(size: int, first: int = 0) -> bytes:
    """Returns octets whose period, 251, matches no size in the protocols."""
    return (bytes(range(251)) * (size // 251 + 2))[first % 251 :][:size]


@dataclass(frozen=True)
class Segment:
    """A DDP segment. It is tagged if it has no queue; else `stag` is the one to invalidate."""

    opcode: int
    payload: bytes = b""
    queue: int | None = None
    stag: int = 0
    offset: int = 0  # TO or MO
    msn: int | None = None  # None has the peer number it
    last: bool = True
    ddp_version: int = 1
    rdmap_version: int = 1
    ddp_reserved: int = 0
    rdmap_reserved: int = 0

    def but(self, **changes: Any) -> "Segment":
        return replace(self, **changes)

    @property
    def header(self) -> bytes:
        ddp = self.last << 6 | self.ddp_reserved << 2 | self.ddp_version
        rdmap = self.rdmap_version << 6 | self.rdmap_reserved << 4 | self.opcode
        if self.queue is None:
            return TAGGED_HEADER.pack(0x80 | ddp, rdmap, self.stag, self.offset)
        return UNTAGGED_HEADER.pack(ddp, rdmap, self.stag, self.queue, self.msn, self.offset)

    def encode(self) -> bytes:
        return self.header + self.payload

    @classmethod
    def decode(cls, ulpdu: bytes) -> "Segment":
        """Accepts only what a sender may send: version 1, and no reserved bit."""
        assert ulpdu[0] & 0x3F == 0x01 and ulpdu[1] & 0xF0 == 0x40, ulpdu[:18].hex()
        opcode, last = Opcode(ulpdu[1] & 0xF), bool(ulpdu[0] & 0x40)
        if ulpdu[0] & 0x80:
            _, _, stag, to = TAGGED_HEADER.unpack_from(ulpdu)
            return cls(opcode, ulpdu[TAGGED_HEADER.size :], None, stag, to, None, last)
        _, _, stag, queue, msn, mo = UNTAGGED_HEADER.unpack_from(ulpdu)
        return cls(opcode, ulpdu[UNTAGGED_HEADER.size :], queue, stag, mo, msn, last)

    def split(self, size: int = 1024) -> list["Segment"]:
        """Cuts a message into segments of at most `size` octets of payload."""
        total = len(self.payload)
        return [
            self.but(payload=self.payload[at : at + size], offset=self.offset + at,
                     last=self.last and at + size >= total)
            for at in range(0, total or 1, size)
        ]


class _Request:
    """The fixed-size payload of a message on queue 1."""

    LAYOUT: struct.Struct
    OPCODE: Opcode

    def encode(self) -> bytes:
        return self.LAYOUT.pack(*astuple(self))  # type: ignore[call-overload]

    def segment(self) -> Segment:
        return Segment(self.OPCODE, self.encode(), queue=1)

    @classmethod
    def of(cls, segment: Segment) -> Self:
        assert (segment.opcode, segment.queue, segment.stag) == (cls.OPCODE, 1, 0), segment
        return cls(*cls.LAYOUT.unpack(segment.payload))


@dataclass(frozen=True)
class Read(_Request):
    LAYOUT = struct.Struct(">IQIIQ")
    OPCODE = Opcode.READ_REQUEST

    sink_stag: int
    sink_to: int
    size: int
    source_stag: int
    source_to: int

    def response(self, payload: bytes = b"") -> Segment:
        return Segment(Opcode.READ_RESPONSE, payload, stag=self.sink_stag, offset=self.sink_to)


@dataclass(frozen=True)
class Atomic(_Request):
    LAYOUT = struct.Struct(">IIIQQQQQ")
    OPCODE = Opcode.ATOMIC_REQUEST
    FETCH_ADD = 0
    CMP_SWAP = 2

    operation: int
    request_id: int
    stag: int
    to: int
    data: int
    mask: int = 0
    compare: int = 0
    compare_mask: int = ONES

    def response(self, old: int) -> Segment:
        return Segment(Opcode.ATOMIC_RESPONSE, struct.pack(">IQ", self.request_id, old), queue=3)


def send(payload: bytes = b"", opcode: int = Opcode.SEND, invalidate: int = 0) -> Segment:
    return Segment(opcode, payload, queue=0, stag=invalidate)


def write(stag: int, to: int, payload: bytes = b"") -> Segment:
    return Segment(Opcode.WRITE, payload, stag=stag, offset=to)


def read(stag: int, to: int, size: int) -> Read:
    return Read(0xAABBCC01, 0x2000, size, stag, to)


def fetch_add(stag: int, to: int, addend: int = 1, mask: int = 0) -> Atomic:
    return Atomic(Atomic.FETCH_ADD, 7, stag, to, addend, mask)


def cause_number(cause: str) -> int:
    """Turns "layer/type/code" into the first 16 bits of a Terminate."""
    return int(cause.replace("/", ""), 16)


def terminate(cause: str, echo: Segment | None = None, request: Read | None = None) -> Segment:
    """Returns a Terminate that echoes a segment's DDP header, and perhaps a Read's too."""
    bits = (0xC000 if echo else 0) | (0x2000 if request else 0)
    payload = struct.pack(">HH", cause_number(cause), bits)
    if echo:
        payload += len(echo.encode()).to_bytes(2) + echo.header
    if request:
        payload += request.encode()
    return Segment(Opcode.TERMINATE, payload, queue=2, msn=1)
