# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a peer or a process could gain from gaps in a message, second answers and namespaces."""

import contextlib
import errno
import socket

import pytest

import mpa
import rdmap
import rig
from consumer import Consumer
from mpa import Rtr
from rdmap import Read, pattern
from verbs_abi import Cm, Status

pytestmark = [pytest.mark.kernels("6.12", "debug"), pytest.mark.tidy]

# Of a message in four segments: the total is right, or the last offset is.
GAPS = pytest.mark.parametrize("order", [(0, 0, 0, 3), (1, 0, 1, 3), (0, 2, 3), (3,)], ids=str)


@pytest.mark.rows("RDMAP-10")
@GAPS
def test_response_with_a_gap_fails_its_read(stage, order):
    c = stage.connect()
    c.qp.read(c.register(400), 1, 0)
    parts = Read.of(c.peer.receive()).response(pattern(400)).split(100)
    c.check_terminate("1/1/01", c.peer.send(*(parts[n] for n in order)))


@pytest.mark.rows("DDP-5")
@GAPS
def test_send_with_a_gap_is_not_delivered(stage, order):
    c = stage.connect()
    c.post_receive(400)
    parts = rdmap.send(pattern(400)).split(100)
    c.check_terminate("1/2/04", c.peer.send(*(parts[n] for n in order)))
    assert c.qp.recv_cq.next().status == Status.LOC_LEN_ERR


@pytest.mark.parametrize("answer", ["accept", "reject"])
def test_second_answer_before_the_rtr_is_refused(stage, answer):
    c = stage.incoming(mpa.request(rtr=Rtr.WRITE))
    c.accept()
    c.end.expect(Cm.ESTABLISHED)
    with pytest.raises(OSError) as refusal:
        getattr(c.end, answer)()
    assert refusal.value.errno == errno.EINVAL
    c.peer.sock.close()
    c.end.expect(Cm.DISCONNECTED)


def test_loopback_connect_stays_in_its_namespace(stage):
    with socket.create_server(("127.0.0.1", 0)) as private, rig.new_namespace("box"):
        with rig.namespace("box"), Consumer() as boxed:
            end = boxed.resolve(private.getsockname())
            end.create_qp()
            with pytest.raises(OSError) as refusal:
                end.connect()
        assert refusal.value.errno == errno.EADDRNOTAVAIL
        private.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            assert not private.accept()


@pytest.mark.builtin_only
def test_interface_leaves_a_dying_namespace_while_a_stream_lingers():
    for _ in range(3):
        rig.sh("ip netns add doomed")
        rig.sh("ip link add stay type veth peer go netns doomed;"
               "ip address add 10.9.0.1/24 dev stay; ip link set stay up;"
               "ip -n doomed address add 10.9.0.2/24 dev go; ip -n doomed link set go up")
        link = rig.Link("weft9", "go", "10.9.0.2", "doomed", "weft")
        rig.wait_until_up(link)
        link.add()
        with socket.socket() as peer:
            with rig.namespace("doomed"), Consumer() as consumer:
                listener = consumer.listen(link.address)
                peer.connect(listener.address)
                peer.sendall(mpa.request().encode())
                listener.next().reject()
            assert peer.recv(16) == mpa.REPLY_KEY
            rig.sh("ip -n doomed link set go netns 1; ip netns delete doomed")
            rig.wait_for(lambda path=link.path: not path.exists(), what="the link's removal")
        rig.sh("ip link delete stay")
