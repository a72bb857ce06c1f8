# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The verbs as a kernel consumer sees them. The cases are in tools/testing/kverbs."""

from pathlib import Path

import pytest

import kverbs
from verbs_cases.common import maps_much, one_kernel

KERNEL_CASES = (
    "inline", "write_immediate", "atomics", "send_invalidate", "read_invalidate",
    "local_invalidate", "gaps", "refusals", "srq", "drain_connected", "drain_unconnected",
    "reset", "atomic_context",
)


@pytest.mark.parametrize("case", KERNEL_CASES)
def test_kernel_consumer(link, case):
    kverbs.run(case, link)


def test_kernel_memory_is_never_opened_to_peers(link):
    assert "register_always=Y" in kverbs.run("dma_region", link)


def test_kernel_sends_from_slab_and_pages_through_small_socket_buffers(link, cleanup):
    for name in ("tcp_wmem", "tcp_rmem"):
        setting = Path("/proc/sys/net/ipv4", name)
        cleanup.callback(setting.write_text, setting.read_text())
        setting.write_text("4096 16384 16384")
    kverbs.run("slab", link)


@pytest.mark.parametrize("test", ["read", "write", "send"])
def test_kernel_stream(link, test):
    assert "ops=64 " in kverbs.run(f"time_{test}", link, 9000, 64)


@one_kernel
@pytest.mark.parametrize("kind", ["pds", pytest.param("cqs", marks=maps_much), "srqs"])
def test_most_objects(link, kind):
    before = link.counters()["limit_refusals"]
    kverbs.run(f"count_{kind}", link)
    assert link.counters()["limit_refusals"] == before + 1


@pytest.mark.kernels()
@pytest.mark.not_repeated
@pytest.mark.timeout(900)
def test_most_regions_by_hand(link):
    kverbs.run("count_regions", link, timeout=900)
