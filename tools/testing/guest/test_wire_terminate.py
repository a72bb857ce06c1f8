# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A Terminate from the peer: which request it is laid to, and how its cause is told."""

import struct
import time

import pytest

import rdmap
import rig
from rdmap import Opcode, Read, pattern
from stage import STALLING_SIZE, Origin, both_roles, outcomes
from verbs_abi import Async, Cm, Flag, Status

pytestmark = pytest.mark.tidy

rows = pytest.mark.rows

ACCESS = Status.REM_ACCESS_ERR, Async.QP_ACCESS_ERR
INVALID = Status.REM_INV_REQ_ERR, Async.QP_REQ_ERR
OPERATION = Status.REM_OP_ERR, Async.QP_FATAL
# The event goes by the code alone, and this one has other meanings too.
MISALIGNED = Status.REM_INV_REQ_ERR, Async.QP_FATAL
ABORT = Status.REM_ABORT_ERR, Async.QP_FATAL

# Each posts a request whose messages differ from those of its namesakes by `n`.
POSTS = {
    "read": lambda qp, sge, n: qp.read(sge, 0x100, 64 * n),
    "atomic": lambda qp, sge, n: qp.fetch_add(sge, 0x100, 64 * n, 1),
    "write": lambda qp, sge, n: qp.write(sge, 0x100, 64 * n),
    "send": lambda qp, sge, n: qp.send(sge),
}


def refusal(cause, segment):
    """Returns the Terminate that RFC 5040 asks for."""
    echoes_read = segment.opcode == Opcode.READ_REQUEST and cause.startswith("0/1")
    return rdmap.terminate(cause, segment, Read.of(segment) if echoes_read else None)


def siw_style(terminate):
    """Swaps layer and type, mirrors M, D and R, and leaves the headers out of the length."""
    first, code, bits, _, length = struct.unpack_from(">BBBBH", terminate.payload)
    headers = 14 if terminate.payload[6] & 0x80 else 18
    start = struct.pack(">BBBBH", (first << 4 | first >> 4) & 0xFF, code,
                        int(f"{bits:08b}"[::-1], 2), 0, length - headers)
    return terminate.but(payload=start + terminate.payload[6:])


def outstanding(c, kinds):
    """Posts requests behind a Read that is never answered. Returns their ids and segments."""
    sge = c.register(8).sge()
    posted = [POSTS[kind](c.qp, sge, n) for n, kind in enumerate(["read", *kinds])]
    return posted, [c.peer.segment() for _ in posted]


def check_outcome(c, posted, cause, culprit=None, status=None):
    """Every request completes once and in order, and at most one is blamed."""
    vendor_err = Origin.RECEIVED.vendor_err(cause)
    assert outcomes(c.qp.send_cq.take(len(posted))) == [
        (wr_id, status if wr_id == culprit else Status.FLUSH_ERR, vendor_err) for wr_id in posted]
    c.peer.end()
    c.peer.sock.close()
    c.end.expect(Cm.DISCONNECTED)
    assert not c.qp.send_cq.poll()


@rows("RDMAP-19")
@pytest.mark.parametrize(("kind", "cause", "verdict"), [
    ("read", "0/1/00", ACCESS), ("read", "0/1/01", ACCESS), ("read", "1/2/02", INVALID),
    ("read", "0/2/07", OPERATION),
    ("atomic", "0/1/02", ACCESS), ("atomic", "0/2/06", INVALID), ("atomic", "0/2/07", MISALIGNED),
    ("write", "1/1/00", ACCESS), ("write", "0/1/02", ACCESS), ("write", "0/2/05", INVALID),
    ("write", "0/0/00", OPERATION), ("write", "2/0/02", ABORT), ("write", "7/7/77", ABORT),
    ("send", "1/2/05", INVALID), ("send", "0/2/09", OPERATION), ("send", "1/0/00", OPERATION),
], ids=lambda value: value if isinstance(value, str) else value[0].name)
def test_refused_request_is_found_among_its_namesakes(stage, kind, cause, verdict):
    c = stage.connect()
    receive = c.qp.recv()
    posted, segments = outstanding(c, [*POSTS, kind, *POSTS])
    c.peer.send(refusal(cause, segments[5]))
    check_outcome(c, posted, cause, posted[5], verdict[0])
    assert outcomes(c.qp.recv_cq.take(1)) == [
        (receive, Status.FLUSH_ERR, Origin.RECEIVED.vendor_err(cause))]
    c.qp.wait_event(verdict[1])
    assert c.qp.events() == [verdict[1]]


@both_roles
def test_requests_answered_before_the_terminate_succeed(stage, role):
    c = stage.connect(role)
    posted, segments = outstanding(c, ["send", "read", "send"])
    c.peer.send(Read.of(segments[0]).response(bytes(8)), refusal("0/1/00", segments[2]))
    assert [wc.wr_id for wc in c.qp.send_cq.succeed(2)] == posted[:2]
    check_outcome(c, posted[2:], "0/1/00", posted[2], Status.REM_ACCESS_ERR)


@pytest.mark.parametrize(("kind", "cause", "verdict"),
                         [("write", "1/1/01", ACCESS), ("send", "1/2/05", INVALID)],
                         ids=["write", "send"])
def test_message_refused_while_it_is_being_sent(stage, kind, cause, verdict):
    stage.narrow()
    c = stage.connect()
    source = c.register(pattern(STALLING_SIZE))
    posted = [c.qp.write(source, 1, 0, flags=Flag.NONE) if kind == "write"
              else c.qp.send(source, flags=Flag.NONE), c.qp.send()]
    c.peer.segment()
    c.peer.send(refusal(cause, c.peer.segment()))
    vendor_err = Origin.RECEIVED.vendor_err(cause)
    assert outcomes(c.qp.send_cq.take(2)) == [
        (posted[0], verdict[0], vendor_err), (posted[1], Status.FLUSH_ERR, vendor_err)]


def test_immediate_data_is_laid_to_its_write(stage):
    """It takes an MSN of the Sends' queue, so it also shifts theirs."""
    for refused, culprit in (2, 1), (3, 2):
        c = stage.connect()
        sge = c.register(8).sge()
        posted = [c.qp.read(sge, 1, 0), c.qp.write(sge, 1, 0, b"imm!"), c.qp.send(sge)]
        segments = [c.peer.segment() for _ in range(4)]
        c.peer.send(refusal("0/2/06", segments[refused]))
        check_outcome(c, posted, "0/2/06", posted[culprit], Status.REM_INV_REQ_ERR)


@pytest.mark.parametrize("kind", ["write", "send"])
def test_completed_request_leaves_the_blame_to_no_other(stage, kind):
    c = stage.connect()
    POSTS[kind](c.qp, c.register(8).sge(), 9)
    refused = c.peer.segment()
    c.qp.send_cq.succeed()
    posted, _ = outstanding(c, ["write", "send"])
    cause, event = ("1/1/01", ACCESS[1]) if kind == "write" else ("1/2/05", INVALID[1])
    c.peer.send(refusal(cause, refused))
    check_outcome(c, posted, cause)
    c.qp.wait_event(event)


def test_request_that_was_never_sent_is_not_blamed(stage):
    c = stage.connect()
    posted, _ = outstanding(c, [])
    posted.append(c.qp.write(c.register(8), 1, 0, flags=Flag.FENCE))
    c.peer.send(refusal("1/1/00", rdmap.write(1, 0, bytes(8))))
    check_outcome(c, posted, "1/1/00")


@pytest.mark.parametrize("echo", [
    None, Read(0x100, 64, 8, 1, 0).response(bytes(8)), rdmap.send().but(msn=2),
    rdmap.write(0x100, 72, bytes(8)), rdmap.write(0x101, 64, bytes(8)),
], ids=["none", "read-response", "unused-msn", "other-offset", "other-stag"])
def test_echo_that_names_no_request_blames_none(stage, echo):
    c = stage.connect()
    posted, _ = outstanding(c, ["write", "send"])
    c.peer.send(rdmap.terminate("1/1/00", echo))
    check_outcome(c, posted, "1/1/00")
    c.qp.wait_event(Async.QP_ACCESS_ERR)


@rows("PEER-3")
@pytest.mark.parametrize(("kind", "cause", "verdict"), [
    ("read", "0/1/01", ACCESS), ("write", "1/1/00", ACCESS), ("send", "1/2/02", INVALID),
], ids=["read", "write", "send"])
def test_terminate_as_siw_writes_it(stage, kind, cause, verdict):
    c = stage.connect()
    posted, segments = outstanding(c, [kind, kind])
    c.peer.send(siw_style(refusal(cause, segments[2])))
    check_outcome(c, posted, cause, posted[2], verdict[0])


@rows("PEER-3")
def test_crc_error_as_siw_writes_it(stage):
    c = stage.connect()
    posted, _ = outstanding(c, [])
    c.peer.send(rdmap.terminate("0/2/02"))
    check_outcome(c, posted, "2/0/02")


WELL_FORMED = rdmap.terminate("1/1/00", rdmap.write(0x200, 0, bytes(8)))
MALFORMED = {
    "empty": WELL_FORMED.but(payload=b""),
    "half-a-word": WELL_FORMED.but(payload=WELL_FORMED.payload[:2]),
    "echo-missing": WELL_FORMED.but(payload=WELL_FORMED.payload[:4]),
    "echo-cut": WELL_FORMED.but(payload=WELL_FORMED.payload[:-1]),
    "all-ones": WELL_FORMED.but(payload=b"\xff" * 1000),
    "msn": WELL_FORMED.but(msn=7),
    "offset": WELL_FORMED.but(offset=4096),
    "not-last": WELL_FORMED.but(last=False),
    "rdmap-version": WELL_FORMED.but(rdmap_version=0),
    "ddp-version": WELL_FORMED.but(ddp_version=0),
}


@rows("RDMAP-19")
@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_terminate_ends_the_stream_unanswered(stage, name):
    received = stage.watch("terminates_received")
    c = stage.connect()
    posted, _ = outstanding(c, ["write", "send"])
    c.peer.send(MALFORMED[name])
    assert [(wc.wr_id, wc.status, wc.vendor_err >> 16) for wc in c.qp.send_cq.take(3)] == [
        (wr_id, Status.FLUSH_ERR, Origin.RECEIVED) for wr_id in posted]
    c.peer.end()
    c.peer.sock.close()
    c.end.expect(Cm.DISCONNECTED)
    assert received() == 1


@rows("RDMAP-19")
@pytest.mark.parametrize("how", ["FIN", "RST"])
def test_terminate_inside_a_message_with_a_close_behind_it(stage, how):
    c = stage.connect()
    c.post_receive()
    c.peer.send(rdmap.send(b"part").but(last=False), rdmap.terminate("0/0/00"))
    c.peer.hang_up(how)
    c.check_ended(Origin.RECEIVED.vendor_err("0/0/00"))
    assert c.qp.recv_cq.next().status == Status.FLUSH_ERR


@pytest.mark.parametrize(("cause", "words"), [("1/1/01", "outside"), ("1/2/01", "queue")])
def test_log_tells_the_cause_in_words(stage, cause, words):
    def log_of_one_terminate():
        log = rig.KernelLog()
        c = stage.connect()
        if cause == "1/1/01":
            c.peer.send(rdmap.terminate(cause))
        else:
            c.peer.send(rdmap.send().but(queue=9))
        c.peer.fin()
        c.end.expect(Cm.DISCONNECTED)
        time.sleep(0.5)
        return [line for line in log.read().splitlines() if stage.link.name in line]

    # Earlier tests may have used up the log's allowance.
    [line] = rig.wait_for(log_of_one_terminate)
    assert words in line and cause in line


def test_log_is_rate_limited(stage, kernel_log):
    connections = [stage.connect() for _ in range(30)]
    for c in connections:
        c.peer.send(rdmap.terminate("1/1/01"))
    for c in connections:
        c.qp.wait_event(Async.QP_ACCESS_ERR)
    assert kernel_log.read().count("1/1/01") < len(connections)
