# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Traffic classes, as a capture shows them."""

import ctypes
import errno
import json
import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import rig
from consumer import Consumer
from rdmap import pattern
from verbs_abi import SHIM, Cm, QpState

ETH_P_ALL, SOL_PACKET, PACKET_AUXDATA = 3, 263, 8
PRIORITY_AS_PCP = "egress-qos-map " + " ".join(f"{n}:{n}" for n in range(8))


class Network(ExitStack):
    """Two links on a VLAN, or the function and its NIC, with one process at both ends."""

    def __init__(self, ipv6):
        super().__init__()
        self.ends = self.enter_context(rig.veth_pair(ipv6=ipv6)) if rig.PCI else self._vlan(ipv6)
        far = self.ends[1]
        with rig.namespace(far.ns):
            self.tap = self.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM))
        self.tap.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        self.tap.bind((far.netdev.removesuffix(".7"), ETH_P_ALL))
        self.tap.setblocking(False)
        self.consumer = self.enter_context(Consumer())

    def _vlan(self, ipv6):
        ends = []
        for n, wire in enumerate(self.enter_context(rig.veth_pair(None, None)), 1):
            address = f"fd00:7::{n}" if ipv6 else f"10.7.0.{n}"
            link = rig.Link(f"weft{n}", f"{wire.netdev}.7", address, wire.ns)
            wire.sh(f"ip link add {link.netdev} link {wire.netdev} up type vlan id 7"
                    f" {PRIORITY_AS_PCP};"
                    f"ip address add {address}/{'64 nodad' if ipv6 else 24} dev {link.netdev}")
            ends.append(self.enter_context(link))
        rig.wait_until_reachable(ends[1], ends[0].address)
        return ends

    def set(self, setting, near, far):
        for link, value in zip(self.ends, (near, far), strict=True):
            link.set(f"classes/{setting}", value)

    def listen(self, service_type):
        with rig.namespace(self.ends[0].ns):
            return self.consumer.listen(self.ends[0].address, service_type=service_type)

    def _request(self, listener, service_type, prepare):
        with rig.namespace(self.ends[1].ns):
            client = self.consumer.resolve(listener.address, self.ends[1].address)
            client.set_service_type(service_type)
            prepare(client.create_qp())
            client.connect()
        with rig.namespace(self.ends[0].ns):
            return listener.next(), client

    def be_rejected(self, listener, service_type):
        server, client = self._request(listener, service_type, lambda qp: None)
        server.reject()
        client.expect(Cm.REJECTED)

    def connect(self, listener, service_type, prepare=lambda qp: None):
        server, client = self._request(listener, service_type, prepare)
        server.create_qp()
        server.accept()
        client.expect(Cm.ESTABLISHED)
        server.expect(Cm.ESTABLISHED)
        return server, client

    def captured(self, listener, only_data=False):
        """The TOS and VLAN priority of the packets since the last call: from and to the port."""
        seen = [set(), set()]
        with suppress(BlockingIOError):
            while True:
                packet, [(_, _, extra)], _, _ = self.tap.recvmsg(128, 64)
                v6 = packet[0] >> 4 == 6
                if packet[0] >> 4 not in (4, 6) or packet[6 if v6 else 9] != socket.IPPROTO_TCP:
                    continue
                tos = int.from_bytes(packet[:2]) >> 4 & 0xff if v6 else packet[1]
                tcp = packet[40 if v6 else 20:]
                if only_data and len(tcp) == tcp[12] >> 2:
                    continue
                for side, port in enumerate(struct.unpack_from("!HH", tcp)):
                    if port == listener.address[1]:
                        seen[side].add((tos, struct.unpack_from("H", extra, 16)[0] >> 13))
        return seen

    def marks_of_traffic(self, listener, pair):
        self.captured(listener)
        exchange(pair)
        return self.captured(listener, only_data=True)


def exchange(pair):
    for sender, receiver in pair, pair[::-1]:
        sink = receiver.qp.pd.register(3000)
        receiver.qp.recv(sink)
        sender.qp.send(sender.qp.pd.register(pattern(3000)))
        receiver.qp.recv_cq.succeed()
        assert sink.data == pattern(3000)


def marks(*directions):
    """A function's wire has no VLAN."""
    return [{(tos, 0 if rig.PCI else priority)} for tos, priority in directions]


def set_class(qp, number):
    return ctypes.CDLL(SHIM.with_name("libweft.so")).weftdv_set_traffic_class(
        ctypes.c_void_p(qp.pointer), number)


@pytest.mark.parametrize("ipv6", [False, True], ids=["IPv4", "IPv6"])
def test_marks_follow_the_service_type_the_table_and_the_provider(cleanup, ipv6):
    network = cleanup.enter_context(Network(ipv6))
    bulk, control = network.listen(0x28), network.listen(0xb8)

    # The default table, from the first packet on. The server takes its listener's type.
    first = network.connect(bulk, 0x24)
    exchange(first)
    assert network.captured(bulk) == marks((0x28, 0), (0x24, 0))
    second = network.connect(control, 0xa0)
    assert network.marks_of_traffic(control, second) == marks((0xb8, 0), (0xa0, 0))

    # The table reaches live connections of that class alone, and listeners.
    network.set("5/dscp", 48, 46)
    network.set("5/priority", 6, 5)
    assert network.marks_of_traffic(control, second) == marks((48 << 2, 6), (46 << 2, 5))
    assert network.marks_of_traffic(bulk, first) == marks((0x28, 0), (0x24, 0))
    network.set("1/dscp", 8, 10)
    network.set("1/priority", 1, 2)
    assert network.marks_of_traffic(bulk, first) == marks((8 << 2, 1), (10 << 2, 2))
    exchange(network.connect(control, 0xa0))
    assert network.captured(control)[1] == marks((46 << 2, 5))[0]
    network.be_rejected(control, 0xa0)
    assert network.captured(control, only_data=True) == marks((48 << 2, 6), (46 << 2, 5))

    # The provider's call changes one end of one queue pair, live or not yet.
    assert set_class(first[1].qp, 5) == 0
    assert network.marks_of_traffic(bulk, first) == marks((8 << 2, 1), (46 << 2, 5))
    assert set_class(first[1].qp, 7) == 0
    assert set_class(first[1].qp, 8) == set_class(first[1].qp, 256 + 5) == errno.EINVAL
    assert network.marks_of_traffic(bulk, first) == marks((8 << 2, 1), (0xe4, 0))
    early = network.connect(bulk, 0x24, lambda qp: set_class(qp, 3))
    assert network.marks_of_traffic(bulk, early) == marks((8 << 2, 1), (0x64, 0))

    network.set("5/dscp", "keep", "keep")
    assert network.marks_of_traffic(control, second) == marks((0xb8, 6), (0xa0, 5))


def test_a_reset_forgets_the_chosen_class(link, consumer):
    qp = consumer.pair(link.address)[0].qp
    assert set_class(qp, 6) == 0
    assert link.queue_pair(qp.number)["class"] == 6
    qp.move_to(QpState.RESET)
    assert link.queue_pair(qp.number)["class"] == 0


@pytest.mark.parametrize("link", ["siw"], indirect=True)
def test_the_provider_call_refuses_another_drivers_queue_pair(link):
    """In a process of its own, since siw cannot be removed while one has it open."""
    script = f"""if True:
        from consumer import Consumer
        from operator_cases.test_classes import set_class
        with Consumer() as consumer:
            print(set_class(consumer.resolve(("{link.address}", 7000)).create_qp(), 1))
    """
    output = rig.sh(["env", "-C", Path(rig.__file__).parent, "python3", "-c", script])
    assert int(output) == errno.EOPNOTSUPP


def test_streams_of_unequal_classes_arrive_whole_while_the_weights_change(pair):
    server, client = pair
    rig.wait_until_reachable(client, server.address)
    for link in pair:
        link.set("classes/7/weight", 30)
    for test in "write", "read":
        command = f"weft-bench {test} {server.address} {client.ns}"
        with server.background(f"{command} size=70000 connections=3 ops=96 first_tos=224") as run:
            for weight in 1, 10, 100, 30:
                for link in pair:
                    link.set("classes/7/weight", weight)
            assert json.loads(run.wait())["operate"]["ops"] >= 96
