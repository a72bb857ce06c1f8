# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What an operator can learn from the counters, the log, "rdma resource" and the tracepoints."""

import errno
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

import kverbs
import mpa
import rdmap
import rig
from verbs_abi import Cm, QpState, Status

TRACING = Path("/sys/kernel/tracing")
TRAFFIC = re.compile(r"[rt]x_.*|interrupts|connects|accepts")


def errors(link):
    """The counters that have risen, other than those of ordinary traffic."""
    words = link.sh(["rdma", "statistic", "show", "link", f"{link.name}/1"]).split()[2:]
    counters = zip(words[::2], map(int, words[1::2]), strict=True)
    return {name: count for name, count in counters if count and not TRAFFIC.fullmatch(name)}


def lines(log, count):
    def ours():
        found = re.findall(r"\bweft\w+: (.*)", log.read())
        return len(found) >= count and found

    return rig.wait_for(ours, 5, f"{count} lines in the log")


@contextmanager
def tracing():
    """Gives a list, which afterwards holds weft's events."""
    events = []
    (TRACING / "trace").write_text("")
    (TRACING / "events/weft/enable").write_text("1")
    try:
        yield events
    finally:
        (TRACING / "events/weft/enable").write_text("0")
    events += re.findall(r" (weft_\w+: .*)", (TRACING / "trace").read_text())


def write_with_a_wrong_key(client, server):
    region = server.qp.pd.register(64)
    client.qp.write(client.qp.pd.register(64), region.rkey + 1, region.iova)
    for end in client, server:
        end.expect(Cm.DISCONNECTED)


def test_a_wrong_key_is_diagnosed(link, consumer, kernel_log):
    write_with_a_wrong_key(*consumer.pair(link.address))
    assert errors(link) == dict.fromkeys(
        ("access_errors", "remote_access_errors", "terminates_sent", "terminates_received"), 1)
    for line, who in zip(lines(kernel_log, 2), ("this end", "the peer"), strict=True):
        assert re.match(rf"QP \d+ to {link.address}:\d+: terminated by {who}: invalid STag", line)


def test_no_listener_is_diagnosed(link, consumer, kernel_log):
    client = consumer.resolve((link.address, 7001))
    client.create_qp()
    client.connect()
    client.expect(Cm.REJECTED)
    assert errors(link) == {"startup_errors": 1, "connects_refused": 1}
    [line] = lines(kernel_log, 1)
    assert line.startswith(f"connection with {link.address}:7001 failed")
    assert line.endswith(": nothing listens on that port; start the service there")


@pytest.mark.parametrize("fault, counter, words", [
    ("bit", "crc_errors", "the stream was corrupted on its way"),
    ("opcode", "protocol_errors", "opcode"),
    ("length", "receive_errors", "too long for the receive buffer"),
    ("own key", "local_errors", "a request or a queue failed"),
])
def test_a_fault_in_the_stream_is_diagnosed(own_stage, kernel_log, fault, counter, words):
    connection = own_stage.connect()
    peer = connection.peer
    region = connection.post_receive(64)
    if fault == "bit":
        octets = bytearray(peer.frame(rdmap.send(bytes(64))))
        octets[40] ^= 4
        peer.put(octets)
    elif fault == "own key":
        connection.qp.send([type(region.sge())(region.iova, 8, region.lkey + 1)])
    else:
        peer.send(rdmap.send(bytes(65)) if fault == "length" else rdmap.send(opcode=15))
    connection.end.expect(Cm.DISCONNECTED)
    assert errors(own_stage.link) == {counter: 1, "terminates_sent": 1}
    [line] = lines(kernel_log, 1)
    assert own_stage.far.address in line and words in line


def test_a_rejection_is_logged_at_both_ends(link, consumer, kernel_log):
    listener = consumer.listen(link.address)
    client = consumer.resolve(listener.address)
    client.create_qp()
    client.connect()
    listener.next().reject()
    client.expect(Cm.REJECTED)
    assert errors(link) == {"rejects_sent": 1, "rejects_received": 1}
    here, there = lines(kernel_log, 2)
    assert "the local service rejected it" in here and "the peer rejected it" in there


def test_a_refused_connect_names_its_cause(link, consumer, kernel_log):
    client = consumer.resolve(consumer.listen(link.address).address)
    client.create_qp().move_to(QpState.ERR)
    with pytest.raises(OSError) as refusal:
        client.connect()
    assert refusal.value.errno == errno.EINVAL
    assert "reset it, or make another" in lines(kernel_log, 1)[0]


def test_resource_show_describes_a_connection_and_its_end(own_stage):
    link = own_stage.link
    connection = own_stage.incoming(mpa.request(rtr=mpa.Rtr.READ, ird=3, ord=5, markers=True),
                                    depth=20)
    number = connection.qp.number
    queues = {"class": 0, "tos": 0, "sq-depth": 32, "rq-depth": 32}
    assert link.queue_pair(number) == queues

    connection.complete_accept()
    local, peer = connection.peer.sock.getpeername(), connection.peer.sock.getsockname()
    agreed = queues | {
        "local": f"{local[0]}:{local[1]}", "peer": f"{peer[0]}:{peer[1]}", "role": "responder",
        "transport": "tcp",
        "mpa-revision": 2, "crc": 1, "tx-markers": 1, "rx-markers": 0, "rtr": "read",
        "ird": 8, "ord": 3,
    }
    assert link.queue_pair(number) == agreed
    connection.peer.send(rdmap.terminate("1/2/05"))
    connection.end.expect(Cm.DISCONNECTED)
    assert link.queue_pair(number) == agreed | {"terminate-received": "1/2/05"}


def test_tracepoints_follow_a_connection(link, consumer):
    with tracing() as events:
        client, server = consumer.pair(link.address)
        server.qp.recv()
        write_with_a_wrong_key(client, server)
        assert server.qp.recv_cq.next().status == Status.FLUSH_ERR
    text = "\n".join(events)

    states = {}
    for conn, state in re.findall(r"weft_conn_state: .* conn=(\d+) .* state=(\w+)", text):
        states.setdefault(conn, []).append(state)
    assert list(states.values())[:2] == [
        ["connecting", "await_reply", "established", "done"],
        ["await_request", "announcing", "undecided", "await_rtr", "established", "done"],
    ]
    assert f"peer={link.address}:" in text
    assert re.findall(r"weft_startup_frame: \w+ conn=\d+ (\w+ \w+) revision=2 crc=1", text) == [
        "sent request", "received request", "sent reply", "received reply"]
    assert re.findall(rf"weft_terminate: {link.name} qp=\d+ (.*)", text) == [
        "sent 1/1/00", "received 1/1/00"]
    if not rig.PCI:
        assert re.search(rf"weft_request: {link.name} qp=\d+ tag=0 write length=64", text)
        assert re.search(r"weft_completion: .* receive length=0 cause=0x21100: WR flushed", text)


def test_tracepoints_follow_a_kernel_consumer(link):
    with tracing() as events:
        kverbs.run("time_write", link, 4096, 16)
    text = "\n".join(events)
    assert len(re.findall(rf"weft_post: {link.name} qp=\d+ tag=\d+ write length=4096", text)) >= 16
    assert re.search(rf"weft_poll: {link.name} .* write length=4096 cause=\w+: success", text)
