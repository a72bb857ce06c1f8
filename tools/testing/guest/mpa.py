# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""MPA for the scripted peer (RFC 5044, RFC 6581): start-up frames and FPDUs, without I/O."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag
from typing import Any

from crc32c import crc32c

REQUEST_KEY = b"MPA ID Req Frame"
REPLY_KEY = b"MPA ID Rep Frame"
NOT_NEGOTIATED = 0x3FFF
MAX_ULPDU = 64768
MARKER_PERIOD = 512
HEADER = struct.Struct(">16sBBH")

# The examples of RFC 5044, with markers: the first FPDU of a stream, and one at offset 492.
FIGURE_5 = bytes.fromhex("00000000 002a4143 00000000 00000000 00000001" + "00" * 28 + "52239983")
FIGURE_6 = bytes.fromhex("002a4143 00000000 00000000 00000002 00000000 00000014"
                         + "00" * 24 + "84925898")

Reader = Callable[[int], bytes]


class Rtr(Flag):
    """The kinds of ready-to-receive message, at their places in the two enhanced words."""

    NONE = 0
    SEND = 1 << 30
    WRITE = 1 << 15
    READ = 1 << 14
    ALL = SEND | WRITE | READ


@dataclass(frozen=True)
class Startup:
    """A Request or Reply. `enhanced` is flag S; `data` is the consumer's private data."""

    key: bytes
    markers: bool = False
    crc: bool = True
    reject: bool = False
    enhanced: bool = False
    reserved: int = 0
    revision: int = 2
    peer_to_peer: bool = False
    rtr: Rtr = Rtr.NONE
    ird: int = 0
    ord: int = 0
    data: bytes = b""

    def encode(self) -> bytes:
        flags = self.markers << 7 | self.crc << 6 | self.reject << 5 | self.enhanced << 4
        words = self.peer_to_peer << 31 | self.rtr.value | self.ird << 16 | self.ord
        data = (words.to_bytes(4) if self.enhanced else b"") + self.data
        return HEADER.pack(self.key, flags | self.reserved, self.revision, len(data)) + data

    @classmethod
    def read(cls, read: Reader) -> "Startup":
        key, flags, revision, length = HEADER.unpack(read(HEADER.size))
        markers, crc, reject, enhanced = (bool(flags & bit) for bit in (0x80, 0x40, 0x20, 0x10))
        data = read(length)
        words = int.from_bytes(data[:4]) if enhanced else 0
        return cls(key, markers, crc, reject, enhanced, flags & 0xF, revision,
                   bool(words >> 31), Rtr(words & Rtr.ALL.value), words >> 16 & 0x3FFF,
                   words & 0x3FFF, data[4 * enhanced :])


def _startup(key: bytes, given: dict[str, Any]) -> Startup:
    if given.get("enhanced", given.get("revision", 2) == 2):
        peer_to_peer = bool(given.get("rtr"))
        given = {"enhanced": True, "ird": 8, "ord": 8, "peer_to_peer": peer_to_peer} | given
    return Startup(key, **given)


def request(**given: Any) -> Startup:
    """Unless told otherwise: enhanced, CRC, IRD and ORD 8, peer-to-peer if it names an RTR."""
    return _startup(REQUEST_KEY, given)


def reply(**given: Any) -> Startup:
    return _startup(REPLY_KEY, given)


def mulpdu(emss: int, markers: bool = False) -> int:
    room = emss - 6 - emss % 4 - (4 * -(-emss // MARKER_PERIOD) if markers else 0)
    return max(128, min(room, MAX_ULPDU))


@dataclass
class Framing:
    """One direction of a stream. `position` counts the octets since its start-up frame."""

    crc: bool = True
    markers: bool = False
    position: int = 0

    def _layout(self, ulpdu_length: int) -> tuple[list[int], int]:
        """Returns the offsets of the next FPDU's markers, and its whole size."""
        size = (2 + ulpdu_length + 3) // 4 * 4 + 4
        offsets = []
        offset = -self.position % MARKER_PERIOD
        while self.markers and offset < size:
            offsets.append(offset)
            offset += MARKER_PERIOD
            size += 4
        return offsets, size

    def size(self, ulpdu_length: int) -> int:
        return self._layout(ulpdu_length)[1]

    def frame(self, ulpdu: bytes, pad: bytes = b"\0", marker_xor: int = 0) -> bytes:
        """Returns the next FPDU. `marker_xor` alters its markers, under a good CRC."""
        offsets, size = self._layout(len(ulpdu))
        fpdu = bytearray(len(ulpdu).to_bytes(2) + ulpdu + pad * (-(2 + len(ulpdu)) % 4))
        length_field = 4 if 0 in offsets else 0
        for offset in offsets:
            fpdu[offset:offset] = (max(offset - length_field, 0) ^ marker_xor).to_bytes(4)
        self.position += size
        return bytes(fpdu) + (crc32c(fpdu) if self.crc else 0xDEADBEEF).to_bytes(4, "little")

    def read(self, read: Reader) -> bytes:
        """Returns the next ULPDU, having checked its pad, markers and CRC."""
        fpdu = read(6 if self.markers and self.position % MARKER_PERIOD == 0 else 2)
        length = int.from_bytes(fpdu[-2:])
        assert length <= MAX_ULPDU
        offsets, size = self._layout(length)
        fpdu += read(size - len(fpdu))
        bare = bytearray(fpdu)
        for offset in reversed(offsets):
            del bare[offset : offset + 4]
        ulpdu = bytes(bare[2 : 2 + length])
        checked = size if self.crc else size - 4
        assert fpdu[:checked] == self.frame(ulpdu)[:checked], f"a bad FPDU: {fpdu[:600].hex()}"
        return ulpdu
