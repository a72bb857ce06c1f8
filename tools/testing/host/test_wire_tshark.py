# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Captured sessions between two weft links, read by an independent decoder."""

import io
import struct
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mpa
import pcap
import rdmap
from mpa import FIGURE_5, FIGURE_6, Framing
from rdmap import Opcode
from record_sessions import BULK_COUNT, BULK_SIZE, SIZES

TOP = Path(__file__).resolve().parents[3]
each_marking = pytest.mark.parametrize("markers", [0, 1], ids=["no-markers", "markers"])


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    recorder = ["python3", "tools/testing/guest/record_sessions.py", folder]
    subprocess.run([TOP / "scripts/vm", "--share", folder, "--", *recorder], check=True)
    return folder


def tshark(path, *options):
    # The payloads are no storage protocol's, and each segment has to stand by itself.
    settings = ["--disable-protocol", "rpcordma", "-o", "tcp.desegment_tcp_streams:false",
                "-o", "tcp.try_heuristic_first:true"]
    command = ["tshark", "-r", path, "-Y", "tcp.len > 0", *settings, *options]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def decoded(path):
    """Returns, for each segment, the length and opcode of its FPDUs with a good CRC."""
    segments = []
    for packet in ElementTree.fromstring(tshark(path, "-T", "pdml")).iter("packet"):
        fields = defaultdict(list)
        for item in packet.iter():
            fields[item.get("name")].append(item)
        assert all("Good CRC32" in crc.get("showname") for crc in fields["iwarp_mpa.crc_check"])
        segments.append([
            (int(length.get("show")), int(opcode.get("show"), 0))
            for length, opcode, _ in zip(fields["iwarp_mpa.ulpdulength"],
                                         fields["iwarp_rdma.opcode"],
                                         fields["iwarp_mpa.crc_check"], strict=True)
        ])
    return segments[2:]  # behind the Request and the Reply


@dataclass
class Direction:
    """One side's octets behind its start-up frame, and the range of each segment in them."""

    stream: bytearray = field(default_factory=bytearray)
    segments: list[range] = field(default_factory=list)

    def fpdus(self, markers):
        """Yields the range of each FPDU."""
        framing, read = Framing(markers=markers), io.BytesIO(self.stream).read
        while (start := framing.position) < len(self.stream):
            framing.read(read)
            yield range(start, framing.position)


def directions(path):
    """Returns the initiator's direction and the responder's."""
    found, origins = defaultdict(Direction), {}
    table = tshark(path, "-T", "fields", "-e", "ip.src", "-e", "tcp.seq", "-e", "tcp.payload")
    for line in table.splitlines():
        source, sequence, payload = line.split()
        octets = bytes.fromhex(payload)
        start = int(sequence) - origins.setdefault(source, int(sequence) + len(octets))
        if start >= 0:
            found[source].stream[start : start + len(octets)] = octets
            found[source].segments.append(range(start, start + len(octets)))
    return [found[source] for source in origins]


def synthesize(path, segments):
    """Saves a connection with markers on which the initiator sends these segments."""
    sent = [1, 1]

    def frame(side, payload):
        ports, hosts = (40000, 40001), (bytes([10, 0, 0, 1]), bytes([10, 0, 0, 2]))
        ip = struct.pack(">BxH4xBB2x4s4s", 0x45, 40 + len(payload), 64, 6, hosts[side],
                         hosts[1 - side])
        tcp = struct.pack(">HHIIBBH4x", ports[side], ports[1 - side], sent[side], sent[1 - side],
                          0x50, 0x18, 0xFFFF)
        sent[side] += len(payload)
        return bytes(12) + b"\x08\x00" + ip + tcp + payload

    startup = [frame(side, build(revision=1, markers=True).encode())
               for side, build in enumerate([mpa.request, mpa.reply])]
    pcap.save(path, [*startup, *(frame(0, segment) for segment in segments)])
    return path


def check_operations(fpdus):
    """The session was a Send, a Write and a Read of each size."""
    headers = {Opcode.SEND: 18, Opcode.WRITE: 14, Opcode.READ_REQUEST: 18, Opcode.READ_RESPONSE: 14}
    octets = Counter()
    for length, opcode in fpdus:
        octets[opcode] += length - headers[opcode]
    assert octets == dict.fromkeys(headers, sum(SIZES)) | {Opcode.READ_REQUEST: 28 * len(SIZES)}


@pytest.mark.rows("MPA-1", "MPA-2")
def test_tshark_reads_a_session_without_markers(captures):
    segments = decoded(captures / "each_operation-0.pcap")
    assert all(segments)
    check_operations(fpdu for segment in segments for fpdu in segment)


@pytest.mark.rows("MPA-5", "MPA-6")
def test_tshark_reads_a_session_with_markers(captures, tmp_path):
    """It is given one FPDU per segment: the next test shows why."""
    fpdus = []
    for direction in directions(captures / "each_operation-1.pcap"):
        cut = [direction.stream[at.start : at.stop] for at in direction.fpdus(markers=True)]
        segments = decoded(synthesize(tmp_path / "cut.pcap", cut))
        assert all(segments)
        fpdus += [fpdu for segment in segments for fpdu in segment]
    check_operations(fpdus)
    # The capture as it is also has good CRCs only, and every operation.
    untouched = decoded(captures / "each_operation-1.pcap")
    assert {opcode for segment in untouched for _, opcode in segment} == {0, 1, 2, 3}


def test_tshark_fault_with_markers_and_two_fpdus_in_a_segment(tmp_path):
    leader = Framing(markers=True).frame(rdmap.send(bytes(464)).but(msn=1).encode())
    path = tmp_path / "rfc.pcap"
    assert decoded(synthesize(path, [FIGURE_5])) == [[(42, Opcode.SEND)]]
    assert decoded(synthesize(path, [leader, FIGURE_6])) == [
        [(482, Opcode.SEND)], [(42, Opcode.SEND)]]
    assert decoded(synthesize(path, [leader + FIGURE_6])) == [[]]


@pytest.mark.rows("MPA-10")
@each_marking
def test_segments_begin_with_an_fpdu(captures, markers):
    sender, _ = directions(captures / f"bulk-{markers}.pcap")
    starts = {fpdu.start for fpdu in sender.fpdus(markers)}
    assert len(sender.segments) > BULK_COUNT * BULK_SIZE / 1460
    aligned = sum(segment.start in starts for segment in sender.segments)
    assert aligned >= 0.99 * len(sender.segments)


def sctp_fields(path, *names):
    """Returns the values of each field, over all packets and chunks in their order."""
    command = ["tshark", "-r", path, "-Y", "sctp", "-T", "pdml"]
    tree = ElementTree.fromstring(subprocess.run(command, check=True, capture_output=True).stdout)
    assert not any(item.get("name") == "_ws.malformed" for item in tree.iter())
    return [[item for item in tree.iter() if item.get("name") == name] for name in names]


@pytest.mark.rows("SCTP-1", "SCTP-3")
def test_tshark_reads_a_session_over_sctp(captures):
    indications, ppids, unordered, payloads = sctp_fields(
        captures / "sctp.pcap", "sctp.adaptation_layer_indication", "sctp.data_payload_proto_id",
        "sctp.data_u_bit", "data.data")
    assert [int(item.get("value"), 16) for item in indications] == [1, 1]
    assert {item.get("value") for item in unordered} == {"1"}

    controls, octets = set(), Counter()
    for ppid, payload in zip(ppids, payloads, strict=True):
        chunk = bytes.fromhex(payload.get("value"))
        if "DDP Stream Session Control" in ppid.get("showname"):
            controls.add(chunk[:4].hex())
        else:
            assert "DDP Segment Chunk" in ppid.get("showname")
            segment = rdmap.Segment.decode(chunk[2:])
            octets[segment.opcode] += len(segment.payload)
    assert controls == {"00000005", "00000006"}
    for opcode in (Opcode.SEND, Opcode.WRITE, Opcode.READ_RESPONSE):
        assert octets[opcode] >= sum(SIZES)
