# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs stock RDMA programs between two links."""

import re

from rig import Link, Process

RPING_PORT = 7174
PERFTEST_PORT = 18515
# For an odd number, perftest rounds its receive queue up, and so never needs a credit.
# With --events, a sender that waits for one sleeps for ever, since a credit is no event.
PERFTEST_ITERATIONS = 41
HOLD_BACK_REFUSALS = f"""
    destroy table inet perftest
    add table inet perftest
    add chain inet perftest out {{ type filter hook output priority 0; }}
    add rule inet perftest out tcp sport {PERFTEST_PORT} tcp flags rst tcp sequence 0 drop
    add rule inet perftest out sctp sport {PERFTEST_PORT} sctp chunk abort exists drop
"""


def converse(server: Link, serve: str, port: int, client: Link, call: str) -> str:
    """Runs a server and its client, which must both succeed. Returns the client's output."""
    with server.background(serve) as listener:
        server.wait_for_listener(port)
        try:
            output = client.sh(call)
        except AssertionError as error:
            error.add_note(f"The server said:\n{listener.output}")
            raise
        listener.wait()
    return output


def rping(server: Link, client: Link, listen: str = "", connect: str = "") -> None:
    """Checks three rounds of Send, Read and Write. Both addresses default to the server's."""
    common = f"-p {RPING_PORT} -C 3 -S 5000 -V"
    serve = f"rping -s -a {listen or server.address} {common}"
    call = f"rping -c -a {connect or server.address} {common} -v"
    output = converse(server, serve, RPING_PORT, client, call)
    # rping's exit status hides some failures.
    assert output.count("ping data") == 3, output


def rping_server(link: Link, listen: str = "") -> Process:
    """Starts a server that outlives its clients."""
    return link.background(f"rping -s -P -a {listen or link.address} -p {RPING_PORT}")


def try_rping(server: Link, client: Link) -> str:
    """Calls such a server once. The output holds "ping data", or says what went wrong."""
    return client.sh(f"rping -c -a {server.address} -p {RPING_PORT} -C 1 -V -v", check=False)


def perftest(server: Link, client: Link, command: str) -> None:
    """Runs one of perftest's tools, given with its options, through rdma_cm."""
    # -F: an emulated CPU has no steady frequency.
    common = f"{command} -R -F -n {PERFTEST_ITERATIONS}"
    serve = f"{common} -d {server.name} --bind_source_ip {server.address}"
    call = f"{common} -d {client.name} {server.address}"
    # perftest's client races the server's second listen, and crashes when it is refused.
    # With the refusal dropped, TCP tries again.
    server.sh(["nft", HOLD_BACK_REFUSALS])
    output = converse(server, serve, PERFTEST_PORT, client, call)
    result = re.search(r"#bytes +#iterations.*\n\s*\d+\s+(\d+)", output)
    assert result and int(result[1]) >= PERFTEST_ITERATIONS, output
