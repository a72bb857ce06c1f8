# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Peers that are slow, greedy or many delay only themselves."""

import itertools
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import faults
import mpa
import rdmap
import rig
from rdmap import pattern
from stage import MAX_READS, STALLING_SIZE

KIB = 1024
CALLERS = rig.scale(300, 10_000)
# As Documentation/security.rst states them.
MAX_STARTING = 4096
COST_OF_A_CALLER = 8 * KIB
# What else comes and goes meanwhile. KASAN also keeps freed memory, and pads the rest.
NOISE = (128 if rig.KERNEL == "debug" else 8) * KIB * KIB
DROPPED = ("startup_errors", "startup_timeouts", "startup_overflows")


# Each of these prepares a connection's peer, and returns one round of its habit.


def stops_reading(c):
    c.stall_responses()
    c.qp.write(c.register(STALLING_SIZE), 1, 0)
    return lambda: time.sleep(0.01)


def trickles(c):
    target = c.register(1000)
    octets = itertools.cycle(c.peer.frame(rdmap.write(target.rkey, target.iova, pattern(1000))))
    return lambda: (c.peer.put(bytes([next(octets)])), time.sleep(0.01))


def floods_with_writes(c):
    target = c.register(STALLING_SIZE)
    octets = c.peer.frame(*rdmap.write(target.rkey, target.iova, pattern(target.size)).split(8192))
    return lambda: c.peer.put(octets)


def floods_with_empty_fpdus(c):
    octets = c.peer.frame(rdmap.write(1, 0)) * 10_000
    return lambda: c.peer.put(octets)


def floods_with_read_requests(c):
    source = c.register(1024)
    request = rdmap.read(source.rkey, source.iova, source.size)
    answer = c.peer.rx.size(len(request.response(source.data).encode()))
    return lambda: (c.peer.send(*[request.segment()] * MAX_READS), c.peer.get(answer * MAX_READS))


def kernel_memory():
    """Slab, kernel stacks, vmalloc and TCP's buffers."""
    sizes = dict(row.split()[:2] for row in Path("/proc/meminfo").read_text().splitlines())
    kinds = ("Slab:", "KernelStack:", "VmallocUsed:")
    return sum(int(sizes[kind]) for kind in kinds) * KIB + faults.tcp_sockets("mem") * 4 * KIB


def openings():
    """Yields what callers say: nothing, a Request without its end, or garbage."""
    generator = random.Random(1)
    request = mpa.request(data=bytes(250)).encode()
    while True:
        yield b""
        yield request[: generator.randrange(1, len(request))]
        yield b""
        yield generator.randbytes(generator.randrange(20, 4 * KIB))


class TestPeers:
    @pytest.mark.parametrize("habit", [stops_reading, trickles, floods_with_writes,
                                       floods_with_empty_fpdus, floods_with_read_requests])
    def test_others_are_served_beside_a_peer_that(self, stage, habit):
        stage.narrow()
        nuisance = stage.connect(reads=MAX_READS)
        one_round = habit(nuisance)
        enough = threading.Event()

        def persist():
            while not enough.is_set():
                one_round()

        one_round()
        with ThreadPoolExecutor() as pool:
            running = pool.submit(persist)
            try:
                for role in ("initiator", "responder"):
                    stage.connect(role, pd=nuisance.qp.pd).check_traffic(5000)
            finally:
                enough.set()
        running.result()
        assert not nuisance.end.has_event(0)

    @pytest.mark.soak
    # On a clock that counts instructions, callers come faster than they time out.
    @pytest.mark.kernels(rig.scale("debug", "6.12-icount"))
    @pytest.mark.timeout(rig.scale(120, 600))
    def test_silent_and_garbage_callers(self, stage, record_property):
        counts = {name: stage.watch(name) for name in DROPPED}
        stage.connect().check_traffic()
        # Made beforehand, so that their memory is not taken for the listener's.
        with rig.namespace(stage.far.ns):
            callers = [stage.enter_context(socket.socket()) for _ in range(CALLERS)]
        memory, sockets = kernel_memory(), faults.tcp_sockets("inuse")
        most_memory = most_sockets = 0

        def measure():
            nonlocal most_memory, most_sockets
            most_memory = max(most_memory, kernel_memory() - memory)
            most_sockets = max(most_sockets, faults.tcp_sockets("inuse") - sockets)
            return sum(count() for count in counts.values())

        words = openings()
        for batch in itertools.batched(callers, 500, strict=False):
            for caller in batch:
                caller.connect(stage.listener.address)
                caller.send(next(words))
            good = stage.connect()
            good.check_traffic()
            good.qp.close()
            measure()
        rig.wait_for(lambda: measure() == CALLERS, 60, "every caller to be dropped")
        rig.wait_for(lambda: faults.tcp_sockets("inuse") == sockets, what="their sockets to go")

        record_property("callers", CALLERS)
        record_property("most sockets", most_sockets)
        record_property("most KiB", most_memory // KIB)
        for name, count in counts.items():
            record_property(name, count())
        assert bool(counts["startup_overflows"]()) == (CALLERS > 2 * MAX_STARTING)
        # As many again can wait in TCP's own queue.
        assert most_sockets <= 2 * MAX_STARTING
        assert most_memory <= most_sockets * COST_OF_A_CALLER + NOISE
        assert not stage.listener.has_event(0)
