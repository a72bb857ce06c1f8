# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Links on each kind of interface, and what they take from it."""

import re
from dataclasses import replace

import pytest

import programs
import rig
from programs import try_rping

pytestmark = pytest.mark.builtin_only

VLAN = "ip link add top link {0} type vlan id 7"
MASTER = "ip link add top type %s; ip link set {0} down; ip link set {0} master top"
# How to stack an interface `top` on a veth, and whether the link goes on the veth below.
STACKS = {
    "vlan": (VLAN, False),
    "vlan-parent": (VLAN, True),
    "bond": (MASTER % "bond mode active-backup miimon 100", False),
    "bridge": (MASTER % "bridge", False),
}


def add_addresses(link, netdev, number):
    link.sh(
        f"ip address add 10.3.0.{number}/24 dev {netdev};"
        f"ip address add fd00:3::{number}/64 dev {netdev} nodad;"
        f"ip link set {netdev} up"
    )


def rping_through(server, client, **addresses):
    """Runs rping, and checks that these two devices carried it."""
    rig.wait_until_reachable(client, addresses.get("connect", server.address))
    before = [link.counters()["rx_bytes"] for link in (server, client)]
    programs.rping(server, client, **addresses)
    for link, count in zip((server, client), before, strict=True):
        assert link.counters()["rx_bytes"] > count


def rping_over_both_families(server, client):
    for address in ("10.3.0.1", "fd00:3::1"):
        rping_through(replace(server, address=address), client)


@pytest.mark.kernels("6.12", "7.3")
@pytest.mark.parametrize("stack", STACKS)
def test_stacked_interface(make_pair, cleanup, stack):
    commands, on_parent = STACKS[stack]
    links = []
    for number, veth in enumerate(make_pair(None, None), 1):
        veth.sh(f"{commands}; ip link set {{0}} up".format(veth.netdev))
        add_addresses(veth, "top", number)
        rig.wait_until_up(replace(veth, netdev="top"))
        link = rig.Link(f"weft{number}", veth.netdev if on_parent else "top", "", veth.ns)
        links.append(cleanup.enter_context(link))
    rping_over_both_families(*links)


@pytest.mark.kernels("6.12", "7.3")
@pytest.mark.parametrize("ns", [None, "alone"], ids=["initial", "namespace"])
def test_loopback(cleanup, ns):
    link = rig.Link("weft0", "lo", "", ns and cleanup.enter_context(rig.new_namespace(ns)))
    add_addresses(link, "lo", 1)
    cleanup.callback(link.sh, "ip address flush dev lo scope global")
    with link:
        assert link.get("ports/1/gids/0").strip("0:")
        assert link.get("node_guid").strip("0:")
        rping_over_both_families(link, link)


def test_veth_with_addresses_added_later(pair):
    for number, link in enumerate(pair, 1):
        add_addresses(link, link.netdev, number)
    rping_over_both_families(*pair)


def test_ipv6_wildcard_listener(make_pair):
    rping_through(*make_pair(ipv6=True), listen="::")


def test_link_local_address(pair):
    server, client = pair
    for number, link in enumerate(pair, 1):
        link.sh(f"ip -6 address flush dev {link.netdev};"
                f"ip address add fe80::{number}/64 dev {link.netdev} nodad")
    rping_through(*pair, listen=f"fe80::1%{server.netdev}", connect=f"fe80::1%{client.netdev}")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("weft0 type weft netdev spare", "File exists"),
        ("weft1 type weft netdev local0", "File exists"),
        ("weft1 type weft netdev absent", "No such device"),
        ("weft1 type weft netdev monitor", "not supported"),
    ],
    ids=["name-taken", "interface-taken", "no-interface", "not-ethernet"],
)
@pytest.mark.stock_only
def test_refused_link_leaves_the_other_working(link, cleanup, arguments, complaint):
    rig.sh("ip link add spare type dummy; ip link add monitor type nlmon")
    cleanup.callback(rig.sh, "ip link delete spare; ip link delete monitor")
    assert complaint in rig.sh(f"! rdma link add {arguments}")
    assert [device.name for device in rig.DEVICES.iterdir()] == [link.name]
    programs.rping(link, link)


@pytest.mark.kernels("6.12", "7.3")
def test_port_state_follows_the_interface_and_its_carrier(pair):
    link, far = pair
    with link.background(f"stdbuf -oL ibv_asyncwatch -d {link.name}") as watcher:
        watcher.wait_for_output("async event FD")
        expected = []

        def events_are_as_expected():
            return re.findall(r"IBV_EVENT_PORT_(\w+)", watcher.output) == expected

        for end in (link, far):
            for change, event, state in (("down", "ERR", "DOWN"), ("up", "ACTIVE", "ACTIVE")):
                end.sh(f"ip link set {end.netdev} {change}")
                expected.append(event)
                rig.wait_for(events_are_as_expected, what=f"the events {expected}")
                assert state in link.get("ports/1/state")
    programs.rping(link, far)


@pytest.mark.parametrize(("mtu", "active_mtu"), [(576, 512), (1500, 1024), (9000, 4096)])
def test_mtu_follows_the_interface(make_pair, mtu, active_mtu):
    pair = make_pair(mtu=3000)
    for link in pair:
        link.sh(f"ip link set {link.netdev} mtu {mtu}")
    assert re.search(rf"active_mtu:\s+{active_mtu} ", rig.sh("ibv_devinfo -d weft1"))
    programs.rping(*pair)


def test_gid_follows_the_hardware_address(pair):
    link, far = pair
    assert link.get("ports/1/gids/0") != far.get("ports/1/gids/0")
    link.sh(f"ip link set {link.netdev} address 02:11:22:33:44:55")
    rig.wait_for(lambda: link.get("ports/1/gids/0").startswith("0211:2233:4455:"), what="the GID")
    programs.rping(link, far)


def test_renamed_interface_and_device_keep_working(pair):
    link, far = pair
    link.sh(f"ip link set {link.netdev} down; ip link set {link.netdev} name renamed up;"
            f"rdma dev set {link.name} name iwp0")
    link.name, link.netdev = "iwp0", "renamed"
    rig.wait_until_up(far)
    rping_through(link, far)


def make_spoke(cleanup, number):
    """Joins a new namespace to `hub`. Returns the links at the hub and at the far end."""
    ns = cleanup.enter_context(rig.new_namespace(f"spoke{number}"))
    # Every far end has the same interface index.
    rig.sh(f"ip -n {ns} link add far index 9 type veth peer near{number} netns hub")
    near = rig.Link(f"near{number}", f"near{number}", f"10.4.{number}.1", "hub")
    far = rig.Link(f"far{number}", "far", f"10.4.{number}.2", ns)
    for link in (near, far):
        link.sh(f"ip address add {link.address}/24 dev {link.netdev}; ip link set {link.netdev} up")
    for link in (near, far):
        rig.wait_until_up(link)
        cleanup.enter_context(link)
    return near, far


def listen_on_wildcard(cleanup, link):
    cleanup.enter_context(programs.rping_server(link, "0.0.0.0"))
    link.wait_for_listener(programs.RPING_PORT)


@pytest.mark.kernels("6.12", "7.3")
def test_wildcard_listener_serves_present_and_future_devices(cleanup):
    cleanup.enter_context(rig.new_namespace("hub"))
    spokes = [make_spoke(cleanup, 1), make_spoke(cleanup, 2)]
    listen_on_wildcard(cleanup, spokes[0][0])
    spokes.append(make_spoke(cleanup, 3))
    for near, far in spokes:
        assert "ping data" in try_rping(near, far)


@pytest.mark.kernels("6.12", "7.3")
def test_each_namespace_reaches_only_its_own_wildcard_listener(cleanup):
    cleanup.enter_context(rig.new_namespace("hub"))
    (near1, far1), (near2, far2) = make_spoke(cleanup, 1), make_spoke(cleanup, 2)
    listen_on_wildcard(cleanup, far1)
    assert "ping data" in try_rping(far1, near1)
    assert "REJECTED" in try_rping(far2, near2)

    listen_on_wildcard(cleanup, far2)
    assert "ping data" in try_rping(far2, near2)
    assert "ping data" in try_rping(far1, near1)
