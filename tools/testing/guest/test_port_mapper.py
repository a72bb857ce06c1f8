# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Which TCP ports a listener takes, with and without iwpmd."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

import pytest

import programs
import rig
from consumer import Consumer
from programs import RPING_PORT, rping_server, try_rping

pytestmark = pytest.mark.builtin_only

PSELECT6 = "270"


@pytest.fixture
def iwpmd(link, cleanup):
    # iw_cm fills in its request only after sending it, and crashes if the answer is quicker.
    # So the daemon shares one CPU with its callers, which are real-time and so keep it.
    cleanup.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
    os.sched_setaffinity(0, {0})
    cleanup.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    # It serves the initial namespace only. The option keeps it in the foreground.
    with rig.background(["chrt", "--other", "0", "iwpmd", "--systemd"]) as daemon:
        rdma_socket = re.compile(rf"^\S+ +20 +{daemon.popen.pid} ", re.MULTILINE)
        rig.wait_for(lambda: rdma_socket.search(Path("/proc/net/netlink").read_text()))
        # Until it has greeted the kernel, that still writes to the daemon before it.
        call = Path(f"/proc/{daemon.popen.pid}/syscall")
        rig.wait_for(lambda: call.read_text().split()[0] == PSELECT6, what="iwpmd's main loop")
        yield


@pytest.fixture
def tcp_listener(link):
    """Another service, on the port that rping asks for."""
    with socket.create_server((link.address, RPING_PORT)) as listener:
        yield listener


def listening_ports():
    """It starts no program, which would keep the CPU from iwpmd while it is polled."""
    tables = "".join(Path("/proc/net", name).read_text() for name in ("tcp", "tcp6"))
    return {int(port, 16) for port in re.findall(r":(\w{4}) \w+:0000 0A ", tables)}


def wait_for_advice(log):
    """Returns weft's line about the port mapper."""
    return rig.wait_for(lambda: re.search(r".*weft.*iwpmd.*", log.read()), what="advice")[0]


@pytest.mark.kernels("6.12", "7.3")
def test_by_default_iwpmd_leaves_the_port_alone(link, iwpmd):
    with rping_server(link):
        link.wait_for_listener(RPING_PORT)
        assert "ping data" in try_rping(link, link)
        assert listening_ports() == {RPING_PORT}


def test_a_free_port_is_taken_beside_the_mapped_one(link, iwpmd):
    link.set("port_mapper", 1)
    with rping_server(link):
        rig.wait_for(lambda: len(listening_ports()) == 2, what="two listeners")
        assert RPING_PORT in listening_ports()
        assert "ping data" in try_rping(link, link)
    assert listening_ports() == set()


@pytest.mark.kernels("6.12", "7.3")
def test_a_mapped_listener_shares_its_port_number_with_tcp(link, iwpmd, tcp_listener):
    link.set("port_mapper", 1)
    with rping_server(link):
        rig.wait_for(lambda: len(listening_ports()) == 2, what="the mapped listener")
        assert "ping data" in try_rping(link, link)


def test_without_iwpmd_the_setting_does_no_harm(link):
    link.set("port_mapper", 1)
    programs.rping(link, link)


def test_a_taken_port_is_explained(link, tcp_listener, kernel_log):
    with rping_server(link) as server:
        assert "Address already in use" in server.wait(check=False)
    advice = wait_for_advice(kernel_log)
    assert "port_mapper" in advice
    assert str(RPING_PORT) in advice


@pytest.mark.parametrize("answer", [b"220 some other service\r\n", b""], ids=["text", "none"])
def test_a_listener_that_does_not_speak_mpa_is_explained(link, tcp_listener, kernel_log, answer):
    with link.background(f"rping -c -a {link.address} -p {RPING_PORT}") as client:
        tcp_listener.settimeout(0.2)
        # A second connection is the fall-back to MPA revision 1.
        while client.returncode is None:
            with suppress(TimeoutError), tcp_listener.accept()[0] as connection:
                assert connection.recv(512).startswith(b"MPA ID Req Frame")
                connection.sendall(answer)
    assert client.returncode
    assert f"{link.address}:{RPING_PORT}" in wait_for_advice(kernel_log)


def test_a_wildcard_listener_whose_port_is_taken_does_not_spoil_a_new_link(link, kernel_log):
    with Consumer() as consumer:
        consumer.listen("0.0.0.0", 3260)
        link.delete()
        with socket.create_server(("0.0.0.0", 3260)):
            link.add()
            programs.rping(link, link)
    assert "cannot listen on 0.0.0.0:3260" in wait_for_advice(kernel_log)
