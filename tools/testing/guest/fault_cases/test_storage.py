# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""fio's verify over the kernel's storage consumers, while the network under them fails."""

import json
import os
import random
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import faults
import rig
import storage
from storage import KIB, MIB

PORTS = {"nfs": storage.NFS_RDMA_PORT, "iscsi": storage.ISCSI_PORT, "nvme": storage.NVME_PORT}
# Keeps requests in flight, and fio from outrunning the faults, however fast the machine is.
SLOW_WIRE = "rate 24mbit"
BAD_WIRE = "loss 2% corrupt 1% delay 2ms reorder 25% seed 1"
# More than fio has in flight: once this much has moved, every request has been served anew.
PROGRESS = 512 * KIB
SOAK_TIMEOUT = pytest.mark.timeout(rig.scale(240, 1800))
# The debug kernel is too slow for all of this, so it gets the short form of two tests.
stock = pytest.mark.kernels("6.12")
debug_if_short = pytest.mark.kernels(rig.scale("debug", "6.12"))


class Disk:
    """A file or a block device, with the link through which its data passes."""

    def __init__(self, consumer, path, link):
        self.consumer = consumer
        self.path = path
        self.link = link
        self.random = random.Random(1)
        self.verified = 0

    def wipe(self):
        """Without this, a lost write could hide behind the same block of an earlier pass."""
        if self.consumer == "nfs":
            os.truncate(self.path, 0)
            os.truncate(self.path, storage.CAPACITY)
        else:
            rig.sh(["blkdiscard", "-f", str(storage.BACKING[self.consumer])])

    @contextmanager
    def verifying(self, size):
        """Yields a fio that writes so much and reads it back, and then waits for its verdict."""
        self.wipe()
        with tempfile.NamedTemporaryFile("r") as report:
            job = ["--name=faults", "--bsrange=4k-64k", f"--size={size}", f"--output={report.name}"]
            with rig.background(storage.fio(self.path, *job)) as fio:
                yield fio
                fio.wait(timeout=200)
            [result] = json.load(report)["jobs"]
        assert result["write"]["io_bytes"] == result["read"]["io_bytes"] == size
        self.verified += size

    def moved(self):
        """On a local link, each octet is both sent and received."""
        counts = [self.link.counter(name) for name in ("rx_bytes", "tx_bytes")]
        return sum(counts) if self.link.ns else counts[0]

    def progresses(self, fio):
        """Waits for some I/O. Returns false if fio ends first."""
        goal = self.moved() + PROGRESS + self.random.randrange(PROGRESS // 2)
        rig.wait_for(lambda: self.moved() >= goal or fio.returncode is not None, 100, "I/O")
        return self.moved() >= goal

    def one_pass(self, due, size):
        """Returns the faults that are still due. One counts only with I/O before and after it."""
        with self.verifying(size) as fio:
            busy = self.progresses(fio)
            while busy and due:
                struck = due[0](fio)
                busy = self.progresses(fio)
                if struck and busy:
                    due = due[1:]
        return due

    def verify_through(self, due):
        passes = 0
        while due:
            passes += 1
            due = self.one_pass(due, min(len(due) + passes, 8) * MIB)

    @contextmanager
    def stalled(self):
        """Cuts the wire, until both ends have done all that they can and wait for each other."""
        change = ["tc", "qdisc", "change", "dev", "lo", "root", "netem", *SLOW_WIRE.split(), "loss"]
        rig.sh([*change, "100%"])
        try:
            counts = [None]
            while counts[-3:] != [counts[-1]] * 3:
                time.sleep(0.15)
                counts.append((self.link.counter("rx_bytes"), self.link.counter("tx_bytes")))
            yield
        finally:
            rig.sh([*change, "0%"])


@pytest.fixture
def figures(disk, record_property):
    """Reports what a test adds to the counts, and returns a function that tells it so far."""

    def counts():
        tcp = faults.tcp_counters()
        return {"MiB verified": disk.verified // MIB,
                **{name: disk.link.counter(name) for name in ("connections_lost", "crc_errors")},
                **{name: tcp[name] for name in ("RetransSegs", "TCPOFOQueue", "InCsumErrors")}}

    def added():
        return {name: count - before[name] for name, count in counts().items()}

    before = counts()
    yield added
    for name, count in added().items():
        if count:
            record_property(name, count)


def hasten_nvme():
    """It would wait 10 s before each attempt, and fail a request at its sixth loss."""
    for delay in Path("/sys/class/nvme").glob("*/reconnect_delay"):
        delay.write_text("1")
        Path("/sys/module/nvme_core/parameters/max_retries").write_text("100")


@pytest.mark.soak
@SOAK_TIMEOUT
class TestStorage:
    @pytest.fixture(scope="class", params=[
        pytest.param("nfs", marks=stock), pytest.param("iscsi", marks=stock),
        pytest.param("nvme", marks=debug_if_short)])
    def disk(self, request):
        with rig.local_link() as link, storage.CONSUMERS[request.param](link.address) as path:
            hasten_nvme()
            yield Disk(request.param, path, link)

    def test_resets_and_damage_that_only_the_crc_finds(self, disk, figures, record_property):
        port = PORTS[disk.consumer]

        def reset(fio):
            before = disk.link.counter("connections_lost")
            faults.reset(disk.link, f"{disk.random.choice(['sport', 'dport'])} = :{port}")
            return rig.wait_for(lambda: disk.link.counter("connections_lost") > before)

        def garble(fio):
            before = disk.link.counter("crc_errors")
            with faults.garbling(faults.caller_ports(port)):
                rig.wait_for(lambda: disk.link.counter("crc_errors") > before or
                             fio.returncode is not None, what="a CRC error")
            return disk.link.counter("crc_errors") > before

        def reset_when_stalled(fio):
            with disk.stalled():
                return reset(fio)

        plan = [reset] * rig.scale(1, 100) + [garble] * rig.scale(1, 10)
        # Whatever the driver, the kernel's iSER target hangs if a command finishes just as
        # its connection ends, and its initiator fails one that is issued just then.
        if disk.consumer == "iscsi":
            plan = [reset_when_stalled] * rig.scale(2, 100)
        if disk.consumer == "nvme":
            plan += [restart_nvme_target] * rig.scale(1, 10)
        disk.random.shuffle(plan)
        with faults.netem(SLOW_WIRE):
            disk.verify_through(plan)
        for fault in dict.fromkeys(plan):
            record_property(fault.__name__, plan.count(fault))

    def test_loss_reordering_and_corruption(self, disk, figures):
        with faults.netem(BAD_WIRE):
            while not all(figures()[name] for name in
                          ("MiB verified", "RetransSegs", "TCPOFOQueue", "InCsumErrors")):
                with disk.verifying(rig.scale(1, 16) * MIB):
                    pass
        # TCP mends all of it.
        assert not figures()["connections_lost"] and not figures()["crc_errors"]


def restart_nvme_target(fio):
    export = storage.CONFIGFS / "nvmet/ports/1/subsystems" / storage.NQN
    subsystem = export.resolve()
    log = rig.KernelLog()
    export.unlink()
    try:
        rig.wait_for(lambda: "Failed reconnect attempt" in log.read(), what="a call in vain")
    finally:
        export.symlink_to(subsystem)
    return True


@pytest.mark.soak
@SOAK_TIMEOUT
@debug_if_short
def test_nfs_through_link_flaps(pair, record_property):
    """Only NFS can have its ends in two namespaces, and so a real link between them."""
    server, client = pair
    count = rig.scale(2, 100)

    def flap(fio):
        faults.flap(disk.random.choice(pair), disk.random.choice(pair))
        return True

    with (storage.nfs(server.address, server_ns=server.ns, client_ns=client.ns) as path,
          faults.netem(SLOW_WIRE, server.netdev, server.ns),
          faults.netem(SLOW_WIRE, client.netdev, client.ns)):
        disk = Disk("nfs", path, client)
        disk.verify_through([flap] * count)
    record_property("flaps", count)
    record_property("MiB verified", disk.verified // MIB)
