# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""weft against the kernel's own siw, in both roles."""

import pytest

import programs
import rig
import storage

# lockdep objects to siw's own socket callback.
pytestmark = [pytest.mark.builtin_only, pytest.mark.stock_only]


@pytest.fixture(scope="module")
def links():
    # siw opens its sockets in the caller's namespace, which for NFS's client is the initial
    # one. For a server beside weft's, its interface must not have the index of weft's.
    rig.sh("ip link add spacer type dummy")
    with rig.veth_pair("weft", "siw", namespaces=("left", None)) as (weft, siw):
        yield {"weft": weft, "siw": siw}
    rig.sh("ip link delete spacer")


@pytest.fixture(params=["weft-siw", "siw-weft"], ids=["weft-serves", "siw-serves"])
def ends(request, links):
    """The server's link and the client's."""
    return [links[driver] for driver in request.param.split("-")]


@pytest.mark.kernels("6.12", "7.3")
def test_rping(ends):
    programs.rping(*ends)


@pytest.mark.parametrize("tool", ["write_bw", "read_bw", "read_lat", "send_bw", "send_lat"])
def test_perftest(ends, tool):
    programs.perftest(*ends, f"ib_{tool}")


def test_perftest_write_latency(links):
    # In this role only. Its server writes first, which RFC 5044 section 7.1.2 forbids
    # unless the client has sent a ready-to-receive message, and stock siw sends none.
    programs.perftest(links["siw"], links["weft"], "ib_write_lat")


@pytest.mark.kernels("6.12", "7.3")
def test_nfs(ends):
    server, client = ends
    with storage.nfs(server.address, server_ns=server.ns, client_ns=client.ns) as file:
        assert storage.verify(file)


@pytest.mark.rows("PEER-12")
@pytest.mark.timeout(400)
def test_no_stall_in_1000_connections_on_which_siw_sends_first(links):
    weft, siw = links["weft"], links["siw"]
    with siw.background(f"greeter serve {siw.address} 7000 1000") as server:
        siw.wait_for_listener(7000)
        assert weft.sh(f"greeter call {siw.address} 7000 1000", timeout=380) == "1000 greetings\n"
        assert server.wait() == "1000 greetings\n"
