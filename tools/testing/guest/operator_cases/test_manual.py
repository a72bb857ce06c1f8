# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The commands of the manual's pages for operators, run as they are written."""

import re
import textwrap
from pathlib import Path

import pytest

import programs
import rig

MANUAL = Path(__file__).resolve().parents[4] / "Documentation"


def commands(page):
    text = (MANUAL / f"{page}.rst").read_text()
    return [textwrap.dedent(b) for b in re.findall(r"code-block:: sh\n\n((?:   .*\n)+)", text)]


@pytest.mark.builtin_only
@pytest.mark.stock_only
def test_an_operator_follows_the_manual(make_pair, cleanup):
    here, there = make_pair(None, "weft", namespaces=(None, "right"))
    rig.sh(f"ip link set {here.netdev} down name eth0; ip link set eth0 up;"
           "ip link add eth0.7 link eth0 type vlan id 7")
    here.name, here.netdev = "weft0", "eth0"
    rig.sh("rdma link add siw0 type siw netdev eth0")

    [move_from_siw] = commands("interoperation")
    rig.sh(move_from_siw)
    assert "siw0" not in rig.sh("rdma link show")
    rig.wait_until_reachable(here, there.address)

    for block in commands("classes"):
        rig.sh(block)
    assert [here.get(f"classes/5/{file}") for file in ("dscp", "priority", "weight")] == [
        "46", "5", "100"]
    assert "egress-qos-map { 5:5 }" in rig.sh("ip -details link show eth0.7")
    programs.perftest(there, here, "ib_write_bw --tos=32")
    limited = re.search(r"Sent (\d+) bytes", rig.sh("tc -statistics class show dev eth0"))
    assert int(limited[1]) >= programs.PERFTEST_ITERATIONS * 65536

    look, trace = commands("troubleshooting")
    assert "connects_refused" in rig.sh(look)
    cleanup.callback(Path("/sys/kernel/tracing/events/weft/enable").write_text, "0")
    with rig.background(trace) as tracer:
        rig.wait_for(lambda: programs.try_rping(there, here) and "weft_conn_state" in tracer.output)
