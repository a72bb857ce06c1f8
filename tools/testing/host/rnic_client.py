# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Plays QEMU and the guest's driver for a weft-rnic, with no virtual machine."""

import enum
import ipaddress
import mmap
import os
import select
import socket
import struct
from collections.abc import Sequence
from pathlib import Path

PATIENCE_S = 60
PAGE = 4096
MEMORY_SIZE = 64 * PAGE
HEADER_SIZE = 128
ENTRY_SIZE = 320
DEPTH = 8
# Pages of the memory, which lies at bus address 0. From FREE on they are the tests'.
COMMANDS, RESPONSES, EVENTS, FREE = (page * PAGE for page in range(4))

Message = enum.IntEnum(
    "Message", {"VERSION": 1, "MAP": 2, "UNMAP": 3, "SET_IRQS": 8, "READ": 9, "WRITE": 10}
)
Region = enum.IntEnum("Region", {"REGISTERS": 0, "DOORBELLS": 2, "CONFIG": 7})
State = enum.IntEnum("State", "IDLE RUNNING FAILED", start=0)
Status = enum.IntEnum(
    "Status",
    "OK FAILED UNSUPPORTED INVALID NO_MEMORY BUSY AGAIN ADDRESS_IN_USE NO_ADDRESS NO_FAMILY"
    " NO_NETWORK NO_HOST REFUSED RESET TIMED_OUT CLOSED",
    start=0,
)


class Opcode(enum.IntEnum):
    QUERY = 1
    CREATE_EQ = 3
    CREATE_CQ = 4
    CREATE_QP = 10
    ABORT_QP = 12
    CREATE_REGION = 14
    LISTEN = 32
    ACCEPT = 34
    CONNECT = 35
    QUERY_STREAM = 36
    ATTACH = 41
    CREATE_APERTURE = 64
    FILL_APERTURE = 65
    DESTROY_APERTURE = 66


def pack_address(ip: str, port: int) -> bytes:
    address = ipaddress.ip_address(ip)
    return struct.pack("!BxH16s", address.version, port, address.packed)


def unpack_ip(packed: bytes) -> str:
    return str(ipaddress.ip_address(packed[4 : 8 if packed[0] == 4 else 20]))


def pack_ring(address: int, stride: int) -> bytes:
    return struct.pack("<QII", address, DEPTH, stride)


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(str(path))
        self.replies = self.socket.makefile("rb")
        self.file = os.memfd_create("guest")
        os.ftruncate(self.file, MEMORY_SIZE)
        self.memory = mmap.mmap(self.file, MEMORY_SIZE)
        self.interrupt = os.eventfd(0)
        self.issued = 0

        self.ask(Message.VERSION, bytes(4))
        self.map(0, MEMORY_SIZE)
        # MSI-X entry 1, for vector 0.
        self.ask(Message.SET_IRQS, struct.pack("5I", 20, 0x24, 2, 1, 1), [self.interrupt])

    def close(self) -> None:
        for resource in self.replies, self.socket, self.memory:
            resource.close()
        os.close(self.file)
        os.close(self.interrupt)

    def ask(self, message: Message, payload: bytes, fds: Sequence[int] = ()) -> bytes:
        header = struct.pack("HHIII", 0, message, 16 + len(payload), 0, 0)
        socket.send_fds(self.socket, [header + payload], fds)
        _, _, size, _, error = struct.unpack("HHIII", self.replies.read(16))
        if error:
            raise OSError(error, os.strerror(error))
        return self.replies.read(size - 16)

    def map(self, address: int, size: int, offset: int = 0, writable: bool = True) -> None:
        payload = struct.pack("IIQQQ", 32, 3 if writable else 1, offset, address, size)
        self.ask(Message.MAP, payload, [self.file])

    def unmap(self, address: int, size: int) -> None:
        self.ask(Message.UNMAP, struct.pack("IIQQ", 24, 0, address, size))

    def write(self, region: Region, offset: int, value: int) -> None:
        access = struct.pack("QII", offset, region, 4)
        self.ask(Message.WRITE, access + struct.pack("<I", value))

    def state(self) -> State:
        reply = self.ask(Message.READ, struct.pack("QII", 4, Region.REGISTERS, 4))
        return State(int.from_bytes(reply[16:], "little"))

    def load(self, address: int) -> int:
        return int.from_bytes(self.memory[address : address + 4], "little")

    def store(self, address: int, data: bytes) -> None:
        self.memory[address : address + len(data)] = data

    def start(self) -> None:
        """Stops the function if need be, starts it, and gives vector 0 its ring."""
        self.write(Region.REGISTERS, 0x40, 0)
        self.store(0, bytes(FREE))
        self.issued = 0
        self.write(Region.CONFIG, 4, 6)
        for register, value in (0x44, DEPTH), (0x48, COMMANDS), (0x50, RESPONSES), (0x40, 1):
            self.write(Region.REGISTERS, register, value)
        assert self.run(Opcode.CREATE_EQ, 0, pack_ring(EVENTS, 16)) == Status.OK

    def ring(self, page: int, kind: int, number: int) -> None:
        self.write(Region.DOORBELLS, page << 16, kind << 24 | number)

    def submit(self, opcode: Opcode, number: int, body: bytes = b"") -> None:
        """The function runs a command before it acknowledges the doorbell."""
        slot = HEADER_SIZE + self.issued % DEPTH * ENTRY_SIZE
        self.store(COMMANDS + slot, struct.pack("<II312s", opcode, number, body))
        self.issued += 1
        self.store(COMMANDS, struct.pack("<I", self.issued))
        self.ring(0, 3, 0)
        self.response = self.memory[RESPONSES + slot : RESPONSES + slot + ENTRY_SIZE]

    def run(self, opcode: Opcode, number: int, body: bytes = b"") -> Status:
        self.submit(opcode, number, body)
        assert self.load(RESPONSES) == self.issued
        return Status(self.response[0])

    def await_event(self) -> None:
        """Waits for vector 0, and empties its ring."""
        assert select.select([self.interrupt], [], [], PATIENCE_S)[0]
        os.eventfd_read(self.interrupt)
        self.store(EVENTS + 64, self.memory[EVENTS : EVENTS + 4])
        self.ring(0, 2, 0)

    def run_when_ready(self, opcode: Opcode, number: int, body: bytes = b"") -> Status:
        while (status := self.run(opcode, number, body)) == Status.AGAIN:
            self.await_event()
        return status

    def listen(self, ip: str, port: int, number: int = 1, flags: int = 0) -> Status:
        return self.run(Opcode.LISTEN, number, pack_address(ip, port) + bytes(20) + bytes([flags]))

    def connect(self, local: str, remote: str, port: int) -> Status:
        """Makes stream 1, and waits for the outcome."""
        status = self.run(Opcode.CONNECT, 1, pack_address(local, 0) + pack_address(remote, port))
        return status or self.run_when_ready(Opcode.QUERY_STREAM, 1)
