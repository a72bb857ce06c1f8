# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Each allocation of a call fails in turn: the call fails cleanly or gets over it.

The debug kernel's checks, and its search for leaks at the end, are part of the test.
"""

import contextlib
import itertools
import os
import re
import socket
import struct
from collections.abc import Callable
from pathlib import Path

import pytest

import rig
from consumer import Consumer
from rdmap import pattern
from verbs_abi import Cm

pytestmark = [pytest.mark.kernels("debug"), pytest.mark.debug_only, pytest.mark.starves]

NETLINK_RDMA = 20
KINDS = ("failslab", "fail_page_alloc")


@pytest.fixture(autouse=True)
def quiet_failures():
    for kind in KINDS:
        for name, value in (("ignore-gfp-wait", "N"), ("verbose", "0")):
            Path("/sys/kernel/debug", kind, name).write_text(value)


class Injection:
    """Fails the nth allocation of the one call that it is given."""

    def __init__(self, nth: int) -> None:
        self.nth = nth
        self.struck = False

    def succeeds(self, call: Callable[[], object]) -> bool:
        control = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
        try:
            os.write(control, b"%d" % self.nth)
            call()
            return True
        except OSError:
            return False
        finally:
            # Copies to and from the process count too, so a call that was spared may end here.
            with contextlib.suppress(OSError):
                self.struck = int(os.pread(control, 16, 0)) == 0
                os.write(control, b"0")
            os.close(control)


def check_traffic(client, server, send=lambda post: post()):
    data = pattern(3000)
    sink, source = server.qp.pd.register(len(data)), client.qp.pd.register(data)
    server.qp.recv(sink)
    send(lambda: client.qp.send(source))
    server.qp.recv_cq.succeed()
    assert sink.data == data


def listening(consumer, address, injection):
    injection.succeeds(lambda: consumer.listen(address))


def creating(consumer, address, injection):
    end = consumer.resolve((address, 7000))
    injection.succeeds(lambda: end.create_qp().pd.register(20000))


def connecting(consumer, address, injection):
    listener = consumer.listen(address)
    client = consumer.resolve(listener.address)
    client.create_qp()
    if injection.succeeds(client.connect) and listener.has_event(1):
        server = listener.next()
        server.create_qp()
        server.accept()
        client.expect(Cm.ESTABLISHED)
        check_traffic(client, server)


def accepting(consumer, address, injection):
    listener = consumer.listen(address)
    client = consumer.resolve(listener.address)
    client.create_qp()
    client.connect()
    server = listener.next()
    server.create_qp()
    injection.succeeds(server.accept)
    server.close()
    assert client.has_event(20)


def sending(consumer, address, injection):
    def send(post):
        assert injection.succeeds(post)

    check_traffic(*consumer.pair(address), send)


@pytest.mark.timeout(200)
@pytest.mark.parametrize("step", [
    listening, creating, connecting, accepting,
    # A post to a function makes no system call.
    pytest.param(sending, marks=pytest.mark.builtin_only),
])
def test_each_allocation_may_fail(link, step):
    for nth in itertools.count(1):
        injection = Injection(nth)
        with Consumer() as consumer:
            step(consumer, link.address, injection)
        if not injection.struck:
            break
    assert nth > 2
    with Consumer() as consumer:
        check_traffic(*consumer.pair(link.address))


@pytest.mark.timeout(200)
@pytest.mark.builtin_only
@pytest.mark.parametrize("step", [
    listening, accepting, sending, pytest.param(connecting, marks=pytest.mark.kernels()),
])
def test_each_allocation_may_fail_over_sctp(link, step):
    link.set("transport", "sctp")
    test_each_allocation_may_fail(link, step)


def ask_for_link(sock, link):
    """What "rdma link add" sends, so that the kernel does the work in this thread."""
    new_link, request_and_ack = 5 << 10 | 3, 5
    attributes = b""
    for kind, text in (2, link.name), (65, link.driver), (51, link.netdev):
        value = text.encode() + b"\0"
        attributes += struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    sock.send(struct.pack("IHHII", 16 + len(attributes), new_link, request_and_ack, 1, 0)
              + attributes)


@pytest.fixture
def uverbs_spared(link):
    """uverbs_alloc_api() leaks a node of its radix tree if the next one cannot be had."""
    module = re.search(r"^ib_uverbs (\d+) .* (0x\w+)", Path("/proc/modules").read_text(), re.M)
    size, start = int(module[1]), int(module[2], 16)
    folders = [Path("/sys/kernel/debug", kind) for kind in KINDS]
    for folder in folders:
        (folder / "reject-start").write_text(hex(start))
        (folder / "reject-end").write_text(hex(start + size))
    yield
    for folder in folders:
        (folder / "reject-end").write_text("0")


@pytest.mark.timeout(200)
@pytest.mark.builtin_only
@pytest.mark.usefixtures("uverbs_spared")
def test_each_allocation_of_a_new_link_may_fail(link):
    outcomes = set()
    # Beyond weft's own come the RDMA core's, several for each file in sysfs.
    for nth in itertools.chain(range(1, 40), itertools.count(40, 31)):
        if link.path.exists():
            link.delete()
        injection = Injection(nth)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_RDMA) as sock:
            injection.succeeds(lambda sock=sock: ask_for_link(sock, link))
        outcomes.add(link.path.exists())
        if not injection.struck:
            break
    assert outcomes == {False, True}
    assert link.name in rig.sh("rdma link show")
    with Consumer() as consumer:
        check_traffic(*consumer.pair(link.address))
