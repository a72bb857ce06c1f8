# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What an idle connection holds and what an idle device runs, as the kernel's tracer sees it."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from stage import MAX_READS

pytestmark = [pytest.mark.builtin_only, pytest.mark.stock_only]

TRACING = Path("/sys/kernel/tracing")
PAIRS = 10
# The responder looks back at its wait for the RTR once, when that deadline has passed.
SETTLE_S = 12


@contextmanager
def trace(*events: str) -> Iterator[list[str]]:
    """Yields a list that holds the events' lines afterwards."""
    lines: list[str] = []
    (TRACING / "buffer_size_kb").write_text("16384")
    (TRACING / "trace").write_text("")
    (TRACING / "set_event").write_text("\n".join(events))
    try:
        yield lines
    finally:
        (TRACING / "set_event").write_text("")
        lines += (TRACING / "trace").read_text().splitlines()


def weft_callers() -> set[str]:
    symbols = Path("/proc/kallsyms").read_text()
    return set(re.findall(r" [tT] (\S+)\t\[weft\]", symbols))


def bytes_held(lines: list[str]) -> int:
    """Adds up what weft took from the slab allocator and has not given back."""
    ours, held = weft_callers(), {}
    for line in lines:
        taken = re.search(r"kmalloc: call_site=([^+ ]+)\S* .*ptr=(\S+) .*bytes_alloc=(\d+)", line)
        if taken:
            held[taken[2]] = int(taken[3]) if taken[1] in ours else 0
        elif freed := re.search(r"kfree: .*ptr=(\S+)", line):
            held.pop(freed[1], None)
    return sum(held.values())


def exchange(client, server) -> None:
    """Uses the send path, the responder and the requester, so that they have a cause to keep."""
    source, sink = server.qp.pd.register(70000), client.qp.pd.register(70000)
    for _ in range(4):
        client.qp.read(sink, source.rkey, source.iova)
    client.qp.send_cq.succeed(4)
    source.close()
    sink.close()


def test_an_idle_connection_holds_little_and_nothing_runs(link, consumer):
    with trace("kmem:kmalloc", "kmem:kfree") as allocations:
        for _ in range(PAIRS):
            exchange(*consumer.pair(link.address, MAX_READS))
    # Rings are whole pages, and sockets have caches of their own: neither is in this.
    per_end = bytes_held(allocations) // (2 * PAIRS)
    assert 2048 < per_end <= 8192

    time.sleep(SETTLE_S)
    with trace("workqueue:workqueue_execute_start", "timer:timer_expire_entry") as activity:
        time.sleep(3)
    functions = set(re.findall(r"function[= ](\S+)", "\n".join(activity)))
    assert functions and not functions & weft_callers()
