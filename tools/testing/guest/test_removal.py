# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Every way to lose a device, idle and in use. The debug kernel also looks for leaked memory."""

import re
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

import kverbs
import programs
import rig
import storage

pytestmark = pytest.mark.builtin_only

REMOVALS = {
    "link": "rdma link delete {0.name}",
    "interface": "ip link delete {0.netdev}",
    "module": "rmmod weft",
}


def resources():
    """Returns the numbers of TCP sockets, in all namespaces, and of pinned pages."""
    sockets = re.search(r"TCP:.* alloc (\d+)", Path("/proc/net/sockstat").read_text())
    pages = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return int(sockets[1]), int(pages["nr_foll_pin_acquired"]) - int(pages["nr_foll_pin_released"])


@pytest.fixture(autouse=True)
def nothing_leaks():
    yield
    rig.wait_for(lambda: resources() == (0, 0), what="sockets and pinned pages to be released")
    rig.sh("modprobe -r weft")


def wait_until_gone(link):
    rig.wait_for(lambda: not link.path.exists(), what=f"{link.name} to go")


def remove(link, how):
    # Short of NVMe's timeouts, which a removal must not have to wait for.
    link.sh(REMOVALS[how].format(link), timeout=25)
    wait_until_gone(link)


def wait_for_traffic(link, octets=100_000):
    start = link.counters()["rx_bytes"]
    rig.wait_for(lambda: link.counters()["rx_bytes"] > start + octets, what="traffic")


def start_endless_rping(stack, server, client):
    common = f"-a {server.address} -p 7174 -S 60000 -V"
    listener = stack.enter_context(server.background(f"rping -s {common}"))
    server.wait_for_listener(7174)
    caller = stack.enter_context(client.background(f"rping -c {common}"))
    wait_for_traffic(server)
    return listener, caller


@pytest.mark.parametrize("how", REMOVALS)
def test_after_traffic(pair, how):
    programs.rping(*pair)
    remove(pair[0], how)


@pytest.mark.kernels("6.12", "7.3", "debug")
@pytest.mark.parametrize("how", REMOVALS)
def test_under_user_programs(pair, cleanup, how):
    processes = start_endless_rping(cleanup, *pair)
    # Stopped, they cannot help by closing the device.
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    remove(pair[0], how)


@pytest.mark.kernels("6.12", "7.3")
def test_a_gid_that_is_released_late(link, kernel_log):
    rig.sh("modprobe weft_kverbs")
    case = f"echo late_gid {link.address} >{kverbs.CONTROL}"
    with rig.background(["taskset", "-c", "1", "sh", "-c", case]) as consumer:
        rig.wait_for(lambda: "holding the GID" in kernel_log.read())
        rig.sh(f"taskset -c 0 rdma link delete {link.name}")
        consumer.wait()
    wait_until_gone(link)


def test_the_far_end_learns_of_a_deleted_link(pair, cleanup):
    _, caller = start_endless_rping(cleanup, *pair)
    remove(pair[0], "link")
    caller.wait_for_output("DISCONNECT EVENT")


def test_moving_the_interface_to_another_namespace_removes_the_link(pair, cleanup):
    server, client = pair
    start_endless_rping(cleanup, *pair)
    server.sh(f"ip link set {server.netdev} netns {client.ns}")
    wait_until_gone(server)


@pytest.mark.kernels("6.12", "7.3", "debug")
def test_a_deleted_namespace_goes_with_its_last_program(make_pair, cleanup):
    home, away = make_pair(namespaces=(None, "away"))
    # rdma_cm puts this listener on the other namespace's device too, which must not hold it.
    cleanup.enter_context(home.background("rping -s -a 0.0.0.0 -p 7000"))
    home.wait_for_listener(7000)
    with ExitStack() as traffic:
        start_endless_rping(traffic, home, away)
        rig.sh("ip netns delete away")
        cleanup.callback(rig.sh, "ip netns add away")
        wait_for_traffic(home)
    wait_until_gone(away)
    wait_until_gone(home)


@pytest.mark.parametrize(
    ("consumer", "how"), [("nvme", "link"), ("nvme", "interface"), ("iscsi", "module")]
)
def test_under_block_io(link, cleanup, consumer, how):
    # fio can end only once the logout has failed its requests.
    with storage.CONSUMERS[consumer](link.address) as disk:
        job = ["--name=endless", "--bs=64k", "--time_based", "--runtime=1h"]
        cleanup.enter_context(rig.background(storage.fio(disk, *job)))
        wait_for_traffic(link, storage.MIB)
        with ExitStack() as silence:
            # A far peer falls silent when the interface goes, and must not hold that up. Nor may
            # isert hear its initiator leave: it then gives up its id before its queue pair, and
            # the removal overtakes it.
            if how != "link":
                rig.sh("tc qdisc add dev lo root netem loss 100%")
                silence.callback(rig.sh, "tc qdisc delete dev lo root")
            remove(link, how)


def test_nfs_resumes_when_the_module_is_back(link):
    with storage.nfs(link.address) as file:
        # The rate makes the job outlast the wait for its first traffic.
        job = ["--name=paced", "--bs=64k", "--size=8M", "--rate=,1M"]
        with rig.background(storage.fio(file, *job)) as fio:
            wait_for_traffic(link)
            remove(link, "module")
            assert fio.returncode is None
            link.add()
            fio.wait(timeout=100)


@pytest.mark.kernels("6.12", "debug")
@pytest.mark.parametrize("silent", ["host", "listener"])
def test_a_process_killed_while_connecting_exits_promptly(make_pair, cleanup, silent):
    client, far = make_pair("weft", None)
    with rig.namespace(far.ns):
        cleanup.enter_context(socket.create_server((far.address, 7174)))
    if silent == "host":
        client.sh(f"ip neighbour add {far.address} lladdr 02:00:00:00:00:99 dev {client.netdev}")
    caller = cleanup.enter_context(client.background(f"rping -c -a {far.address} -p 7174"))
    state = "SYN-SENT" if silent == "host" else "ESTAB"
    rig.wait_for(lambda: state in client.sh("ss -tn"), what=f"a socket in {state}")
    caller.send_signal(signal.SIGKILL)
    # Well short of the driver's own time limits.
    caller.wait(timeout=3, check=False)
    assert caller.returncode == -signal.SIGKILL
