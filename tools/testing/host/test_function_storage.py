# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""NFS, iSER and NVMe-oF between a PCI function and a second guest, in both roles."""

import itertools

import pytest

import remote

PYTHON = "PYTHONPATH=tools/testing/guest python3"
FUNCTION, NIC = "198.51.100.1", "198.51.100.2"
ROLES = list(itertools.product(["weft", "siw"], [FUNCTION, NIC]))

SERVE = """
import pathlib, time, storage
with storage.nfs_server(), storage.iscsi_target('{0}'), storage.nvme_target('{0}'):
    pathlib.Path('/run/serving').touch()
    while pathlib.Path('/run/serving').exists():
        time.sleep(0.1)
"""
VERIFY = """
import storage
for connect in storage.nfs_mount, storage.iscsi_login, storage.nvme_connect:
    with connect('{0}') as disk:
        print(storage.verify(disk, (512, 4608, 257 * storage.KIB)))
"""


@pytest.fixture(scope="module")
def guests():
    with remote.two_guests("6.12", "--pci") as (with_function, with_nic):
        with_function.sh("modprobe weft")
        yield {FUNCTION: with_function, NIC: with_nic}


@pytest.mark.parametrize(("driver", "target"), ROLES)
def test_fio_verifies_over_each_protocol(guests, driver, target):
    server, client = guests[target], guests[NIC if target == FUNCTION else FUNCTION]
    guests[NIC].sh(f"modprobe {driver}; rdma link add nic0 type {driver} netdev eth0")
    server.sh(f"""
        {PYTHON} -c "{SERVE.format(target)}" &>/run/server.log &
        echo $! >/run/server.pid
        until [[ -e /run/serving ]]; do
            kill -0 $! || {{ cat /run/server.log; exit 1; }}
            sleep 0.1
        done
    """)
    checked = client.sh(f'{PYTHON} -c "{VERIFY.format(target)}"').split()
    assert len(checked) == 3 and all(int(octets) > 1 << 20 for octets in checked)

    server.sh("rm /run/serving; tail --pid $(</run/server.pid) -f /dev/null; cat /run/server.log")
    guests[NIC].sh("rdma link delete nic0")
