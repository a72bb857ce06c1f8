# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The manual's recipes, run as they are written between two guests over virtio-net."""

import re
import textwrap

import pytest

import remote

RECIPES = (remote.TOP / "Documentation/recipes.rst").read_text()
NODE = "iscsiadm -m node -T iqn.2025-01.com.example:server"

# What the recipes take for granted.
ANY_HOST = "cp tools/testing/host/systemctl /usr/sbin"
SERVER = """
    systemctl start dbus
    modprobe brd rd_nr=2 rd_size=65536
    mkdir -p /srv/share /dev/vg0
    mount -t tmpfs share /srv/share
    ln -s ../ram0 /dev/vg0/fast
    ln -s ../ram1 /dev/vg0/disk
    nft add table inet filter
    nft add chain inet filter input '{ type filter hook input priority 0; policy drop; }'
    nft add rule inet filter input iif lo accept
    nft add rule inet filter input ct state established,related accept
"""
CLIENT = """
    modprobe sd_mod
    echo InitiatorName=iqn.2025-01.com.example:client >/etc/iscsi/initiatorname.iscsi
"""


def recipe(title, where):
    section = re.search(rf"^{title}\n=+\n(.*?)(?=^\w[^\n]*\n=+\n|\Z)", RECIPES, re.M | re.S)[1]
    return textwrap.dedent(re.search(rf":caption: On {where}\n\n((?:   .*\n)+)", section)[1])


@pytest.fixture(scope="module")
def hosts():
    with remote.two_guests("6.12") as (server, client):
        for host, preparation in ((server, SERVER), (client, CLIENT)):
            host.sh(f"{ANY_HOST}\n{preparation}")
            assert "state ACTIVE" in host.sh(recipe("The link", "both hosts"))
        yield server, client
        for host in (server, client):
            assert host.sh("rdma link delete weft0; rmmod weft; rdma link show") == ""


def follow(title, server, client):
    server.sh(recipe(title, "the server"))
    client.sh(recipe(title, "the client"))


def verify(client, path):
    """Runs fio's verify, and returns the share of its data that reached the client by RDMA."""
    counter = "/sys/class/infiniband/weft0/ports/1/hw_counters/rx_bytes"
    program = "import pathlib, storage, sys; print(storage.verify(pathlib.Path(sys.argv[1])))"
    output = client.sh(f"""
        cat {counter}
        PYTHONPATH=tools/testing/guest python3 -c '{program}' {path}
        cat {counter}
    """)
    before, checked, after = map(int, output.split())
    return (after - before) / checked


def wait_for_disk(client, pattern):
    return client.sh(f"""
        timeout 60 bash -c 'until head -c 1 {pattern} &>/dev/null; do sleep 0.2; done'
        echo {pattern}
    """).strip()


def test_nfs(hosts):
    server, client = hosts
    follow("NFS", server, client)
    client.sh("truncate -s 64M /mnt/data")
    assert verify(client, "/mnt/data") >= 1
    assert "state CONNECT" in client.sh("rdma resource show cm_id")
    assert "rx_bytes" in client.sh("rdma statistic show link weft0/1")
    client.sh("umount /mnt")


def test_nvme(hosts):
    server, client = hosts
    follow("NVMe-oF", server, client)
    disk = wait_for_disk(client, "/dev/nvme?n1")
    assert disk in client.sh("nvme list")
    assert verify(client, disk) >= 1
    client.sh("nvme disconnect-all")


def test_iser_beside_plain_iscsi(hosts):
    server, client = hosts
    follow("iSER", server, client)
    assert client.sh("iscsiadm -m session").startswith("iser:")
    assert verify(client, wait_for_disk(client, "/dev/sd?")) >= 1

    client.sh(f"{NODE} --logout; {NODE} -o update -n iface.transport_name -v tcp; {NODE} --login")
    assert verify(client, wait_for_disk(client, "/dev/sd?")) == 0
    client.sh(f"{NODE} --logout; {NODE} -o update -n iface.transport_name -v iser")

    # Without its iwpmd, the client takes its MPA Request to the iSCSI listener.
    client.sh(f"""
        killall --wait iwpmd
        {NODE} -o update -n node.session.initial_login_retry_max -v 1
        ! {NODE} --login
    """)
    assert re.search(r"weft.*192\.0\.2\.1:3260.*iwpmd", client.sh("dmesg"))

    portal = "targetcli /iscsi/iqn.2025-01.com.example:server/tpg1/portals/0.0.0.0:3260"
    server.sh(f"{portal} enable_iser false; echo 0 >/sys/class/infiniband/weft0/port_mapper")
    assert "Cannot change iser" in server.sh(f"! {portal} enable_iser true")
    assert re.search(r"weft.*3260.*port_mapper", server.sh("dmesg"))
