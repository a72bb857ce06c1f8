# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The benchmark's program moves its payloads, and notices when they are wrong."""

import json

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
