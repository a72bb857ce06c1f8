# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Who pays for memory, and what happens when there is little. Only stock kernels have memcg."""

import ctypes
import errno
import itertools
import mmap
import os
from pathlib import Path

import pytest

import faults
import rig
import storage
from storage import KIB, MIB
from verbs import Cq, Pd, Resource, Srq, Window
from verbs_abi import Access, create
from verbs_cases.common import deliver, refused

pytestmark = [pytest.mark.memory(512), pytest.mark.builtin_only]

CGROUPS = Path("/sys/fs/cgroup")
LONGEST_QUEUE = 32768
LEFT_FREE = 40 * MIB
WRITTEN = 64 * MIB
MOST_DIRTY = 4 * MIB
names = itertools.count()


@pytest.fixture(scope="module")
def link():
    rig.drop_unused_providers()
    with rig.local_link() as made:
        yield made


@pytest.fixture(scope="module")
def controllers():
    rig.sh(["mount", "-t", "cgroup2", "cgroup", str(CGROUPS)])
    (CGROUPS / "cgroup.subtree_control").write_text("+memory +rdma")


@pytest.fixture
def cgroup(controllers):
    """A new one, which this process is in for the length of a test."""
    folder = CGROUPS / f"test{next(names)}"
    folder.mkdir()
    (folder / "cgroup.procs").write_text("0")
    yield folder
    (CGROUPS / "cgroup.procs").write_text("0")
    folder.rmdir()


def statistic(file, name):
    return int(dict(row.split()[:2] for row in file.read_text().splitlines())[name])


@pytest.fixture
def pd(link, consumer):
    return Pd(consumer, consumer.listen(link.address).context)


# Each of these has the driver take 4 MiB or more, and returns what holds it.


def completion_queue(link, pd):
    return [Cq(pd.owner, pd.context, 256 * KIB)]


def shared_receive_queue(link, pd):
    return [Srq(pd, LONGEST_QUEUE, 16)]


def queue_pair(link, pd):
    cq = Cq(pd.owner, pd.context, 1)
    end = pd.owner.resolve((link.address, 7000))
    return [end.create_qp(pd, send_cq=cq, recv_cq=cq, depth=LONGEST_QUEUE // 4, sges=16)]


def regions(link, pd):
    """Pages that were not allocated in their order take an extent each."""
    memory = mmap.mmap(-1, 8 * MIB, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for first in (0, mmap.PAGESIZE):
        for offset in range(first, len(memory), 2 * mmap.PAGESIZE):
            memory[offset] = 1
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    mrs = [create("ibv_reg_mr", pd.pointer, address, len(memory), Access.REMOTE_READ)
           for _ in range(200)]
    memory.close()
    return [Resource(pd.owner, mr, "ibv_dereg_mr") for mr in mrs]


@pytest.mark.parametrize("take", [completion_queue, shared_receive_queue, queue_pair, regions])
@pytest.mark.stock_only
def test_the_process_is_charged_for(link, pd, cgroup, take):
    def charged():
        return statistic(cgroup / "memory.stat", "kernel")

    holders = take(link, pd)
    rig.wait_for(lambda: charged() >= 4 * MIB, what="the charge")
    for holder in holders:
        holder.close()
    rig.wait_for(lambda: charged() < MIB, what="the refund")


@pytest.mark.stock_only
def test_a_ring_beyond_the_cgroups_limit_is_refused(link, consumer, pd, cgroup):
    (cgroup / "memory.max").write_text(str(32 * MIB))
    with refused(errno.ENOMEM):
        Cq(consumer, pd.context, 2 * MIB)
    assert statistic(cgroup / "memory.events", "max")
    assert not statistic(cgroup / "memory.events", "oom")
    deliver(*(end.qp for end in consumer.pair(link.address)))


@pytest.mark.stock_only
def test_the_rdma_cgroup_limits_objects(link, consumer, pd, cgroup, cleanup):
    # The kernel keeps a pointer to a cgroup that is removed with a limit and without objects.
    cleanup.callback((cgroup / "rdma.max").write_text, f"{link.name} hca_object=max")
    (cgroup / "rdma.max").write_text(f"{link.name} hca_object=3")
    held = [pd.register(1), Srq(pd), Window(pd)]
    for make in (lambda: pd.register(1), lambda: Srq(pd), lambda: Pd(consumer, pd.context)):
        with refused(errno.EAGAIN):
            make()
    held.pop().close()
    pd.register(1)


def memory_hog():
    available = statistic(Path("/proc/meminfo"), "MemAvailable:") * KIB
    return mmap.mmap(-1, available - LEFT_FREE, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)


def reclaimed():
    counters = faults.memory_counters()
    return counters["pgsteal_kswapd"] + counters["pgsteal_direct"]


@pytest.mark.timeout(240)
@pytest.mark.parametrize("kind", storage.CONSUMERS)
def test_writeback_makes_progress_when_memory_is_short(link, kind):
    """More is written than fits, so no page comes free unless weft carries its data away."""
    blocks = [os.urandom(MIB) for _ in range(3)]
    with storage.CONSUMERS[kind](link.address) as path, path.open("r+b", buffering=0) as file:
        # The target lives in the same memory, so it takes its share first.
        target = storage.BACKING[kind]
        rig.sh(f"dd if=/dev/zero of={target} bs=1M count={WRITTEN // MIB} conv=notrunc,fsync")
        before = reclaimed()
        with memory_hog():
            for number in range(WRITTEN // MIB):
                assert file.write(blocks[number % 3]) == MIB
                # The target also takes a buffer for whatever is on its way, so that is bounded.
                if (number + 1) * MIB % MOST_DIRTY == 0:
                    os.fsync(file.fileno())
        assert reclaimed() > before
        with target.open("rb") as stored:
            os.posix_fadvise(stored.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            for number in range(WRITTEN // MIB):
                assert stored.read(MIB) == blocks[number % 3], f"MiB {number} differs"
