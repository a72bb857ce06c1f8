# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The kernel's storage consumers, with weft at both ends."""

import mmap
import os
import re
import time
from pathlib import Path

import pytest

import rig
import storage
from storage import MIB

pytestmark = [pytest.mark.kernels("6.12", "7.3", "debug"), pytest.mark.tidy]


def commands_sent(path):
    """Returns how many reads and writes the client has sent for a disk or a file."""
    if path.is_block_device():
        # NVMe's multipath disk counts what it was given; its hidden path, what was sent.
        disk = next(Path("/sys/block").glob("nvme*c*n1"), Path("/sys/block", path.name))
        fields = (disk / "stat").read_text().split()
        return int(fields[0]), int(fields[4])
    statistics = Path("/proc/self/mountstats").read_text()
    return tuple(int(re.search(rf"\s{name}: (\d+)", statistics)[1]) for name in ("READ", "WRITE"))


def verify_over(link, path):
    before = link.counters()["rx_bytes"]
    checked = storage.verify(path)
    assert link.counters()["rx_bytes"] - before >= checked


def assert_1_mib_is_one_command(path):
    data = os.urandom(MIB)
    source, sink = mmap.mmap(-1, MIB), mmap.mmap(-1, MIB)
    source.write(data)
    with open(os.open(path, os.O_RDWR | os.O_DIRECT), "r+b", buffering=0) as file:
        reads, writes = commands_sent(path)
        os.pwrite(file.fileno(), source, MIB)
        os.preadv(file.fileno(), [sink], MIB)
        assert commands_sent(path) == (reads + 1, writes + 1)
    assert sink[:] == data


@pytest.mark.parametrize("consumer", storage.CONSUMERS)
def test_every_size_verifies_and_1_mib_goes_unsplit(link, consumer):
    with storage.CONSUMERS[consumer](link.address) as path:
        verify_over(link, path)
        assert_1_mib_is_one_command(path)


@pytest.mark.kernels("6.12", "7.3")
def test_nvme_target_with_a_shared_receive_queue(link):
    with storage.nvme(link.address, srq=True) as disk:
        assert link.name in rig.sh("rdma resource show srq")
        verify_over(link, disk)
        start = time.monotonic()
    # Without the last-WQE event, the target waits a minute to drain each queue pair.
    assert time.monotonic() - start < 50


@pytest.mark.kernels("6.12")
def test_nfs_between_namespaces_over_ipv6(make_pair):
    server, client = make_pair(ipv6=True)
    with storage.nfs(server.address, server_ns=server.ns, client_ns=client.ns) as file:
        verify_over(client, file)
