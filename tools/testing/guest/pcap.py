# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Writes Ethernet frames in the pcap format."""

import struct
from collections.abc import Iterable
from pathlib import Path


def save(path: Path, frames: Iterable[bytes]) -> None:
    header = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 18, 1)
    records = (struct.pack("=IIII", number, 0, len(frame), len(frame)) + frame
               for number, frame in enumerate(frames))
    path.write_bytes(header + b"".join(records))
