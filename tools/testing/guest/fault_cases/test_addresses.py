# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A wildcard listener on unusual interfaces, whose addresses change under it."""

import fcntl
import os
import select
import struct
import threading

import pytest

import rig
from consumer import Consumer
from verbs_abi import Cm
from verbs_cases.common import deliver

TUNSETIFF = 0x400454CA
IFF_TUN = 1


def relay(ends, stop):
    while not stop.is_set():
        for end in select.select(ends, [], [], 0.1)[0]:
            os.write(ends[end == ends[0]], os.read(end, 65536))


# Each of these joins two namespaces through interfaces that are called `top`.


def tun(cleanup, namespaces):
    rig.sh(["modprobe", "tun"])
    ends = []
    for ns in namespaces:
        with rig.namespace(ns):
            ends.append(os.open("/dev/net/tun", os.O_RDWR))
        cleanup.callback(os.close, ends[-1])
        fcntl.ioctl(ends[-1], TUNSETIFF, struct.pack("16sH22x", b"top", IFF_TUN))
        rig.sh(["ip", "link", "set", "top", "up"], ns)
    stop = threading.Event()
    thread = threading.Thread(target=relay, args=(ends, stop))
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(stop.set)


def vlan(cleanup, namespaces):
    rig.sh("ip link add base netns {} type veth peer base netns {}".format(*namespaces))
    for ns in namespaces:
        rig.sh("ip link set base up; ip link add top link base up type vlan id 7", ns)


@pytest.mark.parametrize("join", [tun, vlan])
def test_wildcard_listener_follows_its_addresses(cleanup, join):
    namespaces = [cleanup.enter_context(rig.new_namespace(ns)) for ns in ("left", "right")]
    join(cleanup, namespaces)
    server, client = (cleanup.enter_context(rig.Link(f"weft-{ns}", "top", "", ns))
                      for ns in namespaces)
    gids = {link.get("ports/1/gids/0").strip("0:") for link in (server, client)}
    assert len(gids) == 2 and all(gids)
    consumer = cleanup.enter_context(Consumer())
    with rig.namespace(server.ns):
        listener = consumer.listen("::")

    for network, prefix in ("10.3.0.", "24"), ("fd00:3::", "64 nodad"):
        for number, link in enumerate((server, client), 1):
            link.sh(f"ip address flush dev top scope global;"
                    f"ip address add {network}{number}/{prefix} dev top")
        rig.wait_until_reachable(client, f"{network}1")
        with rig.namespace(client.ns):
            caller = consumer.resolve((f"{network}1", listener.address[1]))
        caller.create_qp()
        caller.connect()
        called = listener.next()
        called.create_qp()
        called.accept()
        caller.expect(Cm.ESTABLISHED)
        sent, received = client.counter("tx_bytes"), server.counter("rx_bytes")
        deliver(caller.qp, called.qp)
        assert client.counter("tx_bytes") > sent and server.counter("rx_bytes") > received
        caller.qp.close()
        called.qp.close()
