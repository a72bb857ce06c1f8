# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""FPDUs: length, pad, CRC, markers, sizes, and any way that TCP may cut them."""

import itertools
import socket
import time

import pytest

import mpa
import rdmap
from mpa import MARKER_PERIOD, Rtr
from rdmap import Opcode, pattern
from stage import CONNECTION_LOST, TIMESTAMP_OPTION, both_roles
from verbs_abi import Access, Flag, Status

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows


def on_and_off(name):
    return pytest.mark.parametrize(name, [False, True], ids=[f"no-{name}", name])


def filler_size(framing, position):
    """Returns the payload of a Write after which the next FPDU starts at `position`."""
    gap = (position - framing.position - 20) % MARKER_PERIOD
    candidates = (gap, gap - 4, gap + 508, gap + 504)
    return next(
        size for size in candidates
        if size >= 0 and (framing.position + framing.size(14 + size)) % MARKER_PERIOD == position
    )


def advance_inbound(c, scratch, position):
    c.peer.send(rdmap.write(scratch.rkey, scratch.iova, bytes(filler_size(c.peer.tx, position))))


def advance_outbound(c, scratch, position):
    c.qp.write(scratch.sge(0, filler_size(c.peer.rx, position)), 1, 0, flags=Flag.NONE)
    c.peer.receive()
    assert c.peer.rx.position % MARKER_PERIOD == position


def sent_octets(c, size, count):
    c.qp.send(c.register(pattern(size)))
    return c.peer.get(count)


@both_roles
@rows("MPA-1", "MPA-2", "DDP-1")
def test_fpdu_octets(stage, role):
    c = stage.connect(role)
    c.qp.write(c.register(pattern(5)), 0x11223344, 0x1000)
    assert c.peer.get(28) == bytes.fromhex(
        "0013c140 11223344 00000000 00001000 00010203 04000000 ff8efe14")
    assert sent_octets(c, 4, 28) == bytes.fromhex(
        "00164143 00000000 00000000 00000001 00000000 00010203 e374b6d9")


@rows("MPA-1", "MPA-2")
@pytest.mark.parametrize("size", [1, 2, 3])
def test_pad_goes_out_as_zero_and_comes_in_as_anything_under_the_crc(stage, size):
    c = stage.connect()
    c.check_outbound(size)
    sink = c.post_receive(size)
    c.peer.put(c.peer.tx.frame(c.peer.number(rdmap.send(pattern(size))).encode(), pad=b"\xff"))
    assert c.qp.recv_cq.succeed()[0].byte_len == size and sink.data == pattern(size)

    c.post_receive(size)
    fpdu = c.peer.frame(rdmap.send(pattern(size)))
    c.peer.put(fpdu[:-5] + b"\xff" + fpdu[-4:])
    c.check_terminate("2/0/02")


@rows("MPA-2", "MPA-12")
@pytest.mark.parametrize("fault", ["octet-order", "marker-left-out"])
def test_crc_of_another_convention_is_refused(stage, fault):
    stage.set("mpa/markers", 1)
    c = stage.connect()
    advance_inbound(c, c.post_receive(1024), 508)
    send = c.peer.number(rdmap.send(pattern(4)))
    fpdu = c.peer.frame(send)
    crc = fpdu[:-5:-1] if fault == "octet-order" else mpa.Framing().frame(send.encode())[-4:]
    c.peer.put(fpdu[:-4] + crc)
    c.check_terminate("2/0/02")


@both_roles
@rows("MPA-3")
@on_and_off("ours")
@on_and_off("theirs")
def test_crc_runs_if_either_side_asks(stage, role, ours, theirs):
    stage.set("mpa/crc", int(ours))
    c = stage.connect(role, crc=theirs)
    if role == "initiator" or not theirs:
        assert c.peer.theirs.crc == ours
    c.check_traffic()
    c.peer.tx.crc = False
    if ours or theirs:
        c.peer.send(rdmap.write(1, 0))
        c.check_terminate("2/0/02")
    else:
        c.check_inbound()


@both_roles
@rows("MPA-4", "MPA-5", "MPA-6")
@on_and_off("ours")
@on_and_off("theirs")
def test_markers_go_to_whoever_asks(stage, role, ours, theirs):
    stage.set("mpa/markers", int(ours))
    c = stage.connect(role, markers=theirs)
    assert c.peer.theirs.markers == ours
    c.check_traffic(20001)
    c.check_traffic(3)


@rows("MPA-5", "MPA-8")
def test_markers_count_from_the_end_of_private_data_and_cover_the_rtr(stage):
    stage.set("mpa/markers", 1)
    c = stage.outgoing(b"odd")
    c.peer.send_startup(mpa.reply(markers=True, rtr=Rtr.SEND, data=b"seven.."))
    assert c.peer.get(24) == bytes.fromhex("00000000 00124143 00000000 00000000 00000001 00000000")
    c.check_inbound(2000)

    c = stage.incoming(mpa.request(markers=True, rtr=Rtr.READ, data=b"odd"))
    c.complete_accept(private_data=b"seven..")
    c.check_traffic(2000)


@both_roles
@rows("MPA-5", "MPA-6", "MPA-7")
def test_pointers_after_a_leading_marker(stage, role):
    fpdu = sent_octets(stage.connect(role, markers=True), 1200, 1236)
    assert [fpdu[at : at + 4].hex() for at in (0, 512, 1024, 1232)] == [
        "00000000", "000001fc", "000003fc", "7a1192f8"]


@rows("MPA-7")
def test_marker_between_fpdus_waits_for_the_second(stage):
    c = stage.connect(markers=True)
    assert sent_octets(c, 484, 512)[-4:].hex() == "684290ab"
    assert c.peer.silent()
    assert sent_octets(c, 4, 32) == bytes.fromhex(
        "00000000 00164143 00000000 00000000 00000002 00000000 00010203 4d532bb3")


@rows("MPA-6")
def test_unused_bits_of_a_marker_are_ignored(stage):
    stage.set("mpa/markers", 1)
    c = stage.connect()
    sink = c.post_receive(1200)
    send = c.peer.number(rdmap.send(pattern(1200)))
    c.peer.put(c.peer.tx.frame(send.encode(), marker_xor=0xFFFF0003))
    c.qp.recv_cq.succeed()
    assert sink.data == pattern(1200)


@rows("MPA-7", "MPA-8")
@pytest.mark.parametrize("size", [1, 2, 3, 4, 8])
def test_marker_at_every_word_of_an_fpdu(stage, size):
    stage.set("mpa/markers", 1)
    c = stage.connect(markers=True)
    scratch = c.register(1024)
    for position in (0, *range(480, MARKER_PERIOD, 4)):
        advance_inbound(c, scratch, position)
        c.check_inbound(size)
        advance_outbound(c, scratch, position)
        c.check_outbound(size)


@rows("MPA-8")
@pytest.mark.parametrize("position", [0, 488, 508])
def test_terminate_carries_markers(stage, position):
    c = stage.connect(markers=True)
    advance_outbound(c, c.register(1024), position)
    c.peer.tx.crc = False
    c.peer.send(rdmap.write(1, 0))
    c.check_terminate("2/0/02")


@rows("MPA-9", "DDP-2")
@on_and_off("markers")
@pytest.mark.parametrize("emss", [536, 1447, 1448])
def test_segments_fill_the_mulpdu_and_no_more(stage, emss, markers):
    stage.socket_options.append((socket.IPPROTO_TCP, socket.TCP_MAXSEG, emss + TIMESTAMP_OPTION))
    c = stage.connect(markers=markers)
    assert c.largest_ulpdu(20 * emss) == mpa.mulpdu(emss, markers)


@rows("MPA-9")
def test_mulpdu_has_a_floor_above_a_tiny_mss(stage):
    stage.socket_options.append((socket.IPPROTO_TCP, socket.TCP_MAXSEG, 88 + TIMESTAMP_OPTION))
    assert 88 < stage.connect().largest_ulpdu(2000) <= 128


@rows("MPA-9")
@pytest.mark.builtin_only
def test_mulpdu_follows_the_path_and_stays_below_the_ceiling(stage):
    stage.set_mtu(65535)
    # TCP uses no more than half of the peer's largest window for a segment.
    stage.socket_options.append((socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20))
    c = stage.connect()
    c.largest_ulpdu(1 << 20)
    assert 60000 < c.largest_ulpdu(1 << 18) <= mpa.MAX_ULPDU
    stage.set_mtu(1000)
    c.check_outbound()  # TCP learns of the change when it next sends.
    assert c.largest_ulpdu(20000) == mpa.mulpdu(1000 - 40 - TIMESTAMP_OPTION)


@rows("MPA-9")
@on_and_off("markers")
def test_longest_length_field_is_accepted(stage, markers):
    stage.set("mpa/markers", int(markers))
    c = stage.connect()
    # With markers, a pointer must still fit its 16 bits.
    size = (mpa.MAX_ULPDU if markers else 0xFFFF) - 18
    sink = c.post_receive(size)
    c.peer.send(rdmap.send(pattern(size)))
    c.qp.recv_cq.succeed()
    assert sink.data == pattern(size)


@rows("MPA-10")
@pytest.mark.parametrize(("crc", "markers", "size"), [
    *itertools.product([True, False], [False], [1, 2, 3, 4]), (True, True, 1)])
def test_write_and_send_cut_at_every_octet(stage, crc, markers, size):
    stage.set("mpa/crc", int(crc))
    stage.set("mpa/markers", int(markers))
    c = stage.connect(crc=crc)
    target, sink, scratch = c.register(size), c.register(size), c.register(1024)
    for cut in range(1, 56 if markers else 52):
        if markers:
            advance_inbound(c, scratch, 464)  # puts one between the Send's pad and CRC
        c.qp.recv(sink)
        data = pattern(size, cut)
        octets = c.peer.frame(rdmap.write(target.rkey, target.iova, data), rdmap.send(data))
        c.peer.put(octets[:cut])
        time.sleep(0.002)
        assert not c.qp.recv_cq.poll(1)
        c.peer.put(octets[cut:])
        assert c.qp.recv_cq.succeed()[0].byte_len == size
        assert target.data == sink.data == data


@rows("MPA-10")
@pytest.mark.parametrize("piece", [1, 7, 1 << 16])
def test_many_fpdus_in_pieces_of_one_size(stage, piece):
    stage.set("mpa/markers", 1)
    c = stage.connect()
    count = 20
    sink = c.register(count * count)
    for n in range(count):
        c.qp.recv(sink.sge(n * count, count))
    octets = c.peer.frame(*(rdmap.send(pattern(n, n)) for n in range(count)))
    for at in range(0, len(octets), piece):
        c.peer.put(octets[at : at + piece])
    assert [wc.byte_len for wc in c.qp.recv_cq.succeed(count)] == list(range(count))
    assert sink.data == b"".join(pattern(n, n).ljust(count, b"\0") for n in range(count))


@rows("MPA-11", "MPA-12")
@pytest.mark.parametrize("opcode", [Opcode.WRITE, Opcode.SEND], ids=["write", "send"])
@pytest.mark.parametrize("octet", [2, 3, 7, 500, -1],
                         ids=["ddp", "rdmap", "stag", "payload", "crc"])
def test_damaged_fpdu_places_nothing_and_ends_the_stream(stage, opcode, octet):
    errors = stage.watch("crc_errors")
    c = stage.connect()
    sink = c.post_receive(1000)
    write = rdmap.write(sink.rkey, sink.iova, pattern(1000))
    fpdu = bytearray(c.peer.frame(write if opcode == Opcode.WRITE else rdmap.send(pattern(1000))))
    fpdu[octet] ^= 3
    c.peer.put(fpdu + c.peer.frame(write, rdmap.send(b"later")))
    c.check_terminate("2/0/02")
    assert c.qp.recv_cq.next().status == Status.FLUSH_ERR
    assert sink.data == bytes(1000) and errors() == 1


@rows("MPA-11")
def test_truncated_fpdu_places_nothing(stage):
    c = stage.connect()
    sink = c.register(1000, Access.LOCAL_WRITE | Access.REMOTE_WRITE)
    c.peer.put(c.peer.frame(rdmap.write(sink.rkey, sink.iova, pattern(1000)))[:-1])
    assert c.peer.silent()
    c.peer.fin()
    c.check_ended(CONNECTION_LOST)
    assert sink.data == bytes(1000)


@both_roles
@rows("MPA-12")
@pytest.mark.parametrize("position", [0, 508], ids=["leading", "inner"])
def test_marker_that_points_elsewhere(stage, role, position):
    errors = stage.watch("marker_errors")
    stage.set("mpa/markers", 1)
    c = stage.connect(role)
    advance_inbound(c, c.register(1024), position)
    sink = c.post_receive(4)
    c.peer.put(c.peer.tx.frame(c.peer.number(rdmap.send(b"lost")).encode(), marker_xor=8))
    c.check_terminate("2/0/03")
    assert sink.data == bytes(4) and errors() == 1
