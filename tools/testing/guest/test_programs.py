# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Programs written for RDMA adapters, unchanged, between two namespaces."""

import pytest

import programs
import rig

pytestmark = pytest.mark.tidy

PERFTESTS = [
    *(
        f"ib_{operation}_{measure}"
        for operation in ("write", "read", "send", "atomic")
        for measure in ("bw", "lat")
    ),
    "ib_atomic_bw --atomic_type=CMP_AND_SWAP",
    "ib_write_bw --write_with_imm",
    "ib_write_lat --write_with_imm",
    "ib_write_bw --write_with_imm --qp=4",
    # With several queue pairs, perftest gives its iWARP credits to the wrong ones and hangs.
    "ib_send_bw --use-srq",
    "ib_send_lat --use-srq",
    "ib_send_bw --events",
    "ib_send_lat --events",
    "ib_read_bw --events",
    "ib_read_lat --events",
    "ib_atomic_lat --events",
    *(
        f"ib_{operation}_bw {option}"
        for operation in ("write", "read", "send", "atomic")
        for option in ("--qp=4", "--bidirectional")
    ),
]


@pytest.fixture(scope="module")
def ends():
    with rig.veth_pair() as links:
        yield links


@pytest.mark.parametrize("command", PERFTESTS)
def test_perftest(ends, command):
    programs.perftest(*ends, command)


# test_removal.py runs the same on the debug kernel.
@pytest.mark.kernels("6.12", "7.3")
def test_rping(ends):
    programs.rping(*ends)


def test_ucmatose(ends):
    server, client = ends
    common = "ucmatose -p 7471 -c 8 -C 20 -S 3000"
    output = programs.converse(server, common, 7471, client, f"{common} -s {server.address}")
    assert "data transfers complete" in output
    assert "return status 0" in output


def test_rstream(ends):
    server, client = ends
    common = "rstream -p 7471 -T verify -T blocking -I 2 -C 10 -S 100000"
    output = programs.converse(server, common, 7471, client, f"{common} -s {server.address}")
    assert "custom" in output


def test_rdma_server_and_client(ends):
    server, client = ends
    call = f"rdma_client -p 7471 -s {server.address}"
    assert "end 0" in programs.converse(server, "rdma_server -p 7471", 7471, client, call)


# Its two ends first meet over TCP, which a function's interface does not carry.
@pytest.mark.builtin_only
@pytest.mark.parametrize("endpoint", ["msg", "rdm"])
def test_fi_pingpong(ends, endpoint):
    server, client = ends
    common = f"fi_pingpong -p verbs -e {endpoint} -c -I 10 -S 65536"
    serve = f"{common} -d {server.name} -B 47592"
    call = f"{common} -d {client.name} -P 47592 {server.address}"
    assert "=10" in programs.converse(server, serve, 47592, client, call)
