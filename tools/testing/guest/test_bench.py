# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The benchmark's program moves its payloads, and notices when they are wrong."""

import json
from pathlib import Path

import pytest

import rig

pytestmark = pytest.mark.builtin_only

CASES = (
    "write size=5000 offset=13 sges=3 connections=3",
    "read size=5000",
    # More than the server has receives, so that it must give credit.
    "send size=64 ops=1024",
    "echo size=5000",
    "tcp-stream size=5000 connections=3",
    "tcp-echo size=5000",
    "tcp-stream size=5000 sctp=1",
)


def test_payloads_arrive_and_corruption_is_noticed(pair):
    server, client = pair
    rig.wait_until_reachable(client, server.address)
    for case in CASES:
        test, options = case.split(maxsplit=1)
        command = f"weft-bench {test} {server.address} {client.ns} ops=48 {options}"
        assert json.loads(server.sh(command))["operate"]["ops"] >= 48
        with pytest.raises(rig.CommandError, match="corrupt payload"):
            server.sh(f"{command} corrupt=1")


@pytest.mark.stock_only
def test_a_receiver_reopens_its_window_unasked(pair, cleanup):
    """Input that comes while the socket is locked counts against the window until all is read."""
    server, client = pair
    rig.wait_until_reachable(client, server.address)
    server.sh(["sysctl", "net.ipv4.tcp_rmem=4096 400000 400000"])
    tracing = Path("/sys/kernel/tracing")
    (tracing / "kprobe_events").write_text("p:window_probe tcp_send_probe0\n")
    switch = tracing / "events/kprobes/window_probe/enable"
    switch.write_text("1")
    cleanup.callback(switch.write_text, "0")

    server.sh(f"weft-bench write {server.address} {client.ns} size=1048576 connections=2 ops=200")
    # A guest CPU that the host stops for 200 ms can cause one too.
    assert int((tracing / "kprobe_profile").read_text().split()[1]) <= 2
