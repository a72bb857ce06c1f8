# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Connections come and go while processes, connections, interfaces and devices fail."""

import itertools
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack

import pytest

import faults
import rig
import sctp

CYCLES = rig.scale(60, 10_000)
CYCLES_PER_FAULT = rig.scale(8, 50)
PORTS = (7001, 7002)
# The letters of tools/testing/churn.
OUTCOMES = {"v": "verified", "c": "cut short", "a": "abandoned", "f": "refused"}
CALL_FAILED = 1


class Churn(ExitStack):
    """A server and a caller for each port. Each link has one of either."""

    def __init__(self, links):
        super().__init__()
        self.links = links
        self.random = random.Random(1)
        self.past = Counter()
        self.homes = {}
        self.callback(self.kill_all)

    def start(self):
        for port, (server, caller) in zip(PORTS, itertools.permutations(self.links), strict=True):
            service = [server.address, str(port)]
            self.spawn(server, service)
            self.spawn(caller, [*service, caller.address])

    def spawn(self, link, arguments):
        seed = str(self.random.randrange(1 << 30))
        self.homes[link.background(["weft-churn", seed, *arguments])] = link

    def kill_all(self):
        for process in self.homes:
            process.stop(signal.SIGKILL)

    def outcomes(self):
        for process in self.homes:
            assert process.returncode is None, f"{process.cmd}: {process.output[-300:]}"
        return self.past + Counter("".join(process.output for process in self.homes))

    def cycles(self):
        outcomes = self.outcomes()
        return outcomes["v"] + outcomes["c"]

    def run_for(self, cycles):
        """Every caller must get through again, so that one cannot hide another's hang."""
        goal = self.cycles() + cycles
        callers = {p: p.output.count("v") for p in self.homes if len(p.cmd) == 5}

        def reached():
            time.sleep(0.05 * rig.SLOWDOWN)  # Looking costs as much as a connection.
            return self.cycles() >= goal and all(
                caller.output.count("v") > before for caller, before in callers.items())

        rig.wait_for(reached, 150, "more connections")

    def replace(self, process, excused=()):
        output = process.stop(signal.SIGKILL)
        assert process.returncode in (-signal.SIGKILL, *excused), output[-300:]
        self.past.update(output.partition("weft-churn")[0])
        self.spawn(self.homes.pop(process), process.cmd[2:])

    def kill(self):
        self.replace(self.random.choice(list(self.homes)))

    def reset(self):
        faults.reset(self.random.choice(self.links))

    def flap(self):
        faults.flap(self.random.choice(self.links), self.random.choice(self.links))

    def recover(self, links):
        for link in links:
            link.add()
        for process in [process for process, home in self.homes.items() if home in links]:
            self.replace(process, [CALL_FAILED])

    def removal(self):
        link = self.random.choice(self.links)
        link.delete()
        self.recover([link])

    def unload(self):
        rig.sh(["rmmod", "weft"])
        self.recover(self.links)

    def faults(self):
        """Yields one of each kind, and then a random mix."""
        weights = {self.kill: 30, self.reset: 40, self.flap: 15, self.removal: 12, self.unload: 3}
        yield from weights
        while True:
            yield from self.random.choices(list(weights), list(weights.values()))


@pytest.mark.soak
@pytest.mark.timeout(rig.scale(150, 2700))
@pytest.mark.parametrize("transport", ["tcp", "sctp"])
def test_connections_come_and_go_under_faults(pair, transport, record_property):
    if transport == "sctp":
        sctp.choose(*pair)
    struck = Counter()
    with Churn(pair) as churn:
        churn.start()
        churn.run_for(CYCLES_PER_FAULT)
        for fault in churn.faults():
            fault()
            struck[fault.__name__] += 1
            churn.run_for(churn.random.randrange(2 * CYCLES_PER_FAULT))
            if churn.cycles() >= CYCLES and struck["unload"]:
                break
        outcomes = churn.outcomes()

    rig.wait_for(lambda: not faults.tcp_sockets("alloc") and not faults.pinned_pages(),
                 what="sockets and pinned pages to be released")
    for letter, name in OUTCOMES.items():
        record_property(name, outcomes[letter])
    for name, count in struck.items():
        record_property(f"{name}s", count)
