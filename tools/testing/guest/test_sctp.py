# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The transport setting, and real consumers over SCTP with weft at both ends."""

import errno
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import faults
import programs
import rig
import sctp
import storage
from consumer import Consumer
from rdmap import pattern
from storage import KIB, MIB
from verbs_abi import Cm
from verbs_cases.common import deliver, one_kernel, refused

pytestmark = [pytest.mark.kernels("6.12", "7.3", "debug"), pytest.mark.tidy]
on_links = pytest.mark.builtin_only

LOSSY = "delay 1ms loss 2% reorder 10% limit 10000"
each_path = pytest.mark.parametrize("lossy", [
    pytest.param(False, marks=one_kernel, id="clean"), pytest.param(True, id="lossy"),
])


@pytest.fixture(scope="module")
def ends():
    with rig.veth_pair() as links:
        sctp.choose(*links)
        # Or a loss would take a whole burst at once, and nothing could pass within it.
        for link in links:
            link.sh(["ip", "link", "set", link.netdev, "gso_max_segs", "1"])
        rig.wait_until_reachable(links[1], links[0].address)
        yield links


@contextmanager
def path(links, lossy, record_property):
    """On a lossy path, segments must have been placed out of order."""

    def count():
        return sum(link.counters()["rx_out_of_order"] for link in links)

    before = count()
    with ExitStack() as stack:
        for link in links if lossy else ():
            stack.enter_context(faults.netem(LOSSY, link.netdev, link.ns))
        yield
    if lossy:
        record_property("rx_out_of_order", count() - before)
        assert count() > before


def associations(link):
    return link.sh(["cat", "/proc/net/sctp/assocs"]).count("\n") - 1


@on_links
@each_path
def test_rping(ends, lossy, record_property):
    server, client = ends
    common = f"-a {server.address} -p {programs.RPING_PORT} -C 10 -S 60000 -V"
    with path(ends, lossy, record_property):
        output = programs.converse(server, f"rping -s {common}", programs.RPING_PORT, client,
                                   f"rping -c {common} -v | cut -c 1-30")
    assert output.count("ping data") == 10, output


@on_links
@each_path
@pytest.mark.parametrize("tool", ["ib_write_bw", "ib_read_bw", "ib_send_bw"])
def test_perftest(ends, tool, lossy, record_property):
    with path(ends, lossy, record_property):
        programs.perftest(*ends, f"{tool} --size=16384")


@on_links
@one_kernel
@pytest.mark.parametrize("command", ["ib_atomic_bw", "ib_write_lat", "ib_send_bw --use-srq",
                                     "ib_write_bw --qp=4 --bidirectional"])
def test_perftests_other_ways(ends, command):
    programs.perftest(*ends, command)


@on_links
@each_path
def test_nfs(ends, lossy, record_property):
    server, client = ends
    with (
        storage.nfs(server.address, server_ns=server.ns, client_ns=client.ns) as file,
        path(ends, lossy, record_property),
    ):
        assert associations(client) >= 1
        storage.verify(file, (4608, 16896) if rig.SLOWDOWN > 1 else (512, 16896, 257 * KIB))


@on_links
@one_kernel
@pytest.mark.parametrize("consumer", ["iscsi", "nvme"])
def test_block_storage(link, consumer):
    sctp.choose(link)
    with storage.CONSUMERS[consumer](link.address) as disk:
        assert associations(link) >= 2
        storage.verify(disk, (512, 16896, MIB))


@on_links
@pytest.mark.parametrize("mtu", [1280, 65536])
def test_ipv6_and_a_wildcard_listener(mtu):
    with rig.dummy_link(address="fd00:1::1", mtu=mtu) as link, Consumer() as consumer:
        sctp.choose(link)
        listener = consumer.listen("::")
        listener.address = (link.address, listener.address[1])
        client, server = consumer.join(listener)
        assert link.queue_pair(client.qp.number)["transport"] == "sctp"
        source, sink = client.qp.pd.register(pattern(MIB)), server.qp.pd.register(MIB)
        client.qp.write(source, sink.rkey, sink.iova)
        client.qp.send_cq.succeed()
        deliver(client.qp, server.qp)
        assert sink.data == source.data


@on_links
@one_kernel
def test_any_loopback_address():
    with rig.Link("weft0", "lo", "127.0.0.2") as link, Consumer() as consumer:
        sctp.choose(link)
        listener = consumer.listen(link.address)
        with sctp.new_socket(sctp.ADAPTATION_DDP, (1, 1)) as sock:
            assert sock.connect_ex(listener.address) == 0


@on_links
def test_link_goes_under_traffic_and_leaves_no_association(link):
    sctp.choose(link)
    with link.background(f"rping -s -a {link.address} -p {programs.RPING_PORT} -S 60000"):
        link.wait_for_listener(programs.RPING_PORT)
        with link.background(f"rping -c -a {link.address} -p {programs.RPING_PORT} -S 60000"):
            rig.wait_for(lambda: link.counter("rx_bytes") > MIB)
            link.delete()
    rig.wait_for(lambda: not any(link.address in line for line in
                                 Path("/proc/net/sctp/assocs").read_text().splitlines()))


@on_links
@one_kernel
def test_ends_with_different_transports_are_refused(ends, kernel_log, cleanup):
    rig.wait_for(lambda: not ends[0].sh("rdma resource show cm_id"))
    ends[0].set("transport", "tcp")
    cleanup.callback(sctp.choose, ends[0])
    for server, client in (ends, ends[::-1]):
        with programs.rping_server(server):
            server.wait_for_listener(programs.RPING_PORT)
            assert "RDMA_CM_EVENT_REJECTED" in programs.try_rping(server, client)
    assert "start the service, with transport sctp" in kernel_log.read()


@on_links
@one_kernel
def test_setting(link, kernel_log):
    assert link.get("transport") == "tcp"
    for typed, shown in ((" SCTP \r", "sctp"), ("Tcp", "tcp"), ("sctp", "sctp")):
        link.set("transport", typed)
        assert link.get("transport") == shown
    for typed in ("udp", "", "1", "sctp tcp", "s" * 100):
        with refused(errno.EINVAL):
            link.set("transport", typed)
    assert link.get("transport") == "sctp"
    assert "transport must be tcp or sctp" in kernel_log.read()


@on_links
@one_kernel
@pytest.mark.parametrize(("old", "new"), [("tcp", "sctp"), ("sctp", "tcp")])
def test_setting_is_busy_while_anything_listens_or_is_connected(link, old, new):
    def check_busy():
        with refused(errno.EBUSY):
            link.set("transport", new)
        link.set("transport", old)

    link.set("transport", old)
    with Consumer() as consumer:
        listener = consumer.listen(link.address)
        check_busy()
        client, server = consumer.join(listener)
        check_busy()
        client.disconnect()
        for end in (client, server):
            end.expect(Cm.DISCONNECTED)
        link.set("transport", new)
        deliver(*(end.qp for end in consumer.pair(link.address)))


@pytest.mark.kernels("6.12-pci")
@pytest.mark.function_only
@pytest.mark.own_guest
def test_function_has_no_sctp(link, kernel_log):
    with refused(errno.EOPNOTSUPP):
        link.set("transport", "sctp")
    assert link.get("transport") == "tcp" and "this RNIC has no SCTP" in kernel_log.read()


@on_links
@one_kernel
@pytest.mark.own_guest
def test_kernel_without_sctp(link, consumer, kernel_log):
    Path("/etc/modprobe.d/no-sctp.conf").write_text("install sctp /bin/false\n")
    with refused(errno.EPROTONOSUPPORT):
        link.set("transport", "sctp")
    assert link.get("transport") == "tcp" and "the kernel has no SCTP" in kernel_log.read()
    deliver(*(end.qp for end in consumer.pair(link.address)))
