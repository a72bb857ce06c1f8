# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a PCI function has of its own: its interrupts, its doorbell pages and its failures."""

import contextlib
import ctypes
import itertools
import mmap
import os
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

import kverbs
import programs
import rig
import storage
import verbs_abi as abi
from operator_cases import test_classes, test_diagnosis
from stage import Stage, outcomes
from verbs import eventually, readable
from verbs_abi import Async, Cm, Status, call, create, invoke

pytestmark = [pytest.mark.kernels("6.12-pci", "debug-pci"), pytest.mark.function_only]

STOCK_MACHINES = ("6.12-pci", "7.3-pci", "6.12-iommu")
HOME = "/proc/1/ns/net"  # where the function is
RNIC_LOST = 0x30208
PCI_COMMAND, BUS_MASTER = 4, 4
MAP_FIXED = 0x10
LIAR_ROUNDS = rig.scale(4, 100)
LIAR_CASES = ("time_send {} 3000 400", "time_read {} 3000 400", "srq {}", "atomics {}")

# These ask the function for something of its own. Here they share a guest.
test_marks = test_classes.test_marks_follow_the_service_type_the_table_and_the_provider
test_weights = test_classes.test_streams_of_unequal_classes_arrive_whole_while_the_weights_change
test_tracepoints = test_diagnosis.test_tracepoints_follow_a_connection


@pytest.fixture
def stage_on_a_fresh_function(make_pair, cleanup):
    return cleanup.enter_context(Stage(*make_pair("weft", None)))


def pci_file(link, name):
    return Path("/sys/bus/pci/devices", link.slot, name)


def reset_behind_the_drivers_back(link):
    """A function forgets everything when it may no longer master the bus."""
    with pci_file(link, "config").open("r+b", buffering=0) as config:
        command = os.pread(config.fileno(), 1, PCI_COMMAND)[0]
        os.pwrite(config.fileno(), bytes([command & ~BUS_MASTER]), PCI_COMMAND)


def reset(link):
    pci_file(link, "reset").write_text("1")


def rebind(link):
    link.delete()
    link.add()


def interrupts_by_name():
    rows = re.findall(r":([\d ]+) .*\s(weft-\w+)@", Path("/proc/interrupts").read_text())
    return {name: sum(map(int, counts.split())) for counts, name in rows}


@pytest.mark.parametrize("driver", [
    pytest.param("weft", marks=pytest.mark.kernels(*STOCK_MACHINES, "debug-pci")),
    # lockdep objects to siw's own socket callback.
    pytest.param("siw", marks=[pytest.mark.kernels(*STOCK_MACHINES), pytest.mark.stock_only]),
])
def test_rping_in_both_roles(make_pair, driver):
    function, nic = make_pair("weft", driver)
    programs.rping(function, nic)
    programs.rping(nic, function)


@pytest.mark.kernels("6.12-pci")
@pytest.mark.stock_only
def test_siw_hears_a_client_that_outruns_it(make_pair):
    """Some of these RTRs, and the Sends behind them, come before siw watches its socket."""
    function, nic = make_pair("weft", "siw")
    with programs.rping_server(nic):
        nic.wait_for_listener(programs.RPING_PORT)
        for _ in range(100):
            assert "ping data" in programs.try_rping(nic, function)


@pytest.mark.kernels()
@pytest.mark.stock_only
@pytest.mark.parametrize("driver", ["weft", "siw"])
@pytest.mark.parametrize("tool", ["write_bw", "read_bw", "read_lat", "send_bw", "send_lat"])
def test_perftest_in_both_roles(make_pair, driver, tool):
    function, nic = make_pair("weft", driver)
    programs.perftest(function, nic, f"ib_{tool}")
    programs.perftest(nic, function, f"ib_{tool}")


def test_each_cpu_has_a_vector(link):
    kverbs.run("time_read", link, 9000, 64)
    interrupts = interrupts_by_name()
    assert set(interrupts) == {"weft-commands", *(f"weft-{n}" for n in range(os.cpu_count()))}
    assert interrupts["weft-commands"] and interrupts["weft-0"]


@pytest.mark.kernels("6.12-pci")
def test_a_stream_takes_at_most_an_interrupt_for_eight_completions(pair):
    function, nic = pair
    nic.sh(f"weft-bench write {nic.address} {HOME} size=64 signal_each=1 ops=4096 time_ms=0")
    # With its headers, and those of a rare split, a Write takes under 90 octets.
    writes = function.counters()["tx_bytes"] // 90
    assert writes >= 4096
    assert sum(interrupts_by_name().values()) <= writes / 8


def test_a_function_is_no_link_to_delete(link):
    assert "Invalid argument" in rig.sh(["rdma", "link", "delete", link.name], check=False)
    assert link.path.exists()


def doorbell_page_of(context):
    return mmap.mmap(abi.Context.from_address(context).cmd_fd, mmap.PAGESIZE)


def ring(page, qp):
    ctypes.c_uint32.from_buffer(page).value = struct.unpack("=I", struct.pack("<I", qp.number))[0]


@contextlib.contextmanager
def doorbell_muffled(context):
    """Lays plain memory over the provider's page. Its posts then reach the ring alone."""
    fd = abi.Context.from_address(context).cmd_fd
    node = os.readlink(f"/proc/self/fd/{fd}")
    [start] = re.findall(rf"^(\w+)-\w+ rw-s 0+ .* {node}$", Path("/proc/self/maps").read_text(),
                         re.MULTILINE)

    def lay(flags, source):
        address, size = ctypes.c_void_p(int(start, 16)), ctypes.c_size_t(mmap.PAGESIZE)
        ctypes.CDLL(None).mmap(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags | MAP_FIXED,
                               source, ctypes.c_long(0))

    lay(mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1)
    try:
        yield
    finally:
        lay(mmap.MAP_SHARED, fd)


@pytest.mark.kernels("6.12-pci", "7.3-pci")
def test_only_its_owners_page_rings_for_a_queue_pair(stage_on_a_fresh_function):
    # As a responder it has no timer that would look at the ring.
    connection = stage_on_a_fresh_function.connect("responder")
    connection.check_traffic()
    qp = connection.qp
    with doorbell_muffled(qp.context):
        qp.send()

    stranger = create("ibv_open_device", abi.Context.from_address(qp.context).device)
    with doorbell_page_of(stranger) as page:
        ring(page, qp)
    invoke("ibv_close_device", stranger)
    assert qp.send_cq.stays_empty()

    with doorbell_page_of(qp.context) as page:
        ring(page, qp)
    qp.send_cq.succeed()


def check_all_is_flushed_after(fail, stage):
    """Requests from before the failure and after it complete once, in order, and notify."""
    connection = stage.connect()
    qp = connection.qp
    receives = [qp.recv() for _ in range(5)]
    sends = [qp.read((), 1, 0), qp.send(flags=abi.Flag(0)), qp.send()]
    for _ in sends:
        connection.peer.receive()
    qp.recv_cq.arm()
    fail()

    assert qp.recv_cq.notified(60)
    for cq, wr_ids in (qp.recv_cq, receives), (qp.send_cq, sends):
        flushed = [(wr_id, Status.FLUSH_ERR, RNIC_LOST) for wr_id in wr_ids]
        assert outcomes(cq.take(len(wr_ids))) == flushed
    connection.end.expect(Cm.DISCONNECTED)
    assert eventually(lambda: Async.DEVICE_FATAL in device_events(qp.context))

    for post, cq in (qp.send, qp.send_cq), (qp.recv, qp.recv_cq):
        cq.arm()
        wr_id = post()
        assert cq.notified()
        assert outcomes(cq.poll()) == [(wr_id, Status.FLUSH_ERR, RNIC_LOST)]
    with pytest.raises(OSError):
        qp.pd.register(100)
    return connection


def device_events(context):
    events = []
    while readable(abi.Context.from_address(context).async_fd, 0):
        event = abi.AsyncEvent()
        call("ibv_get_async_event", context, event)
        events.append(event.type)
        invoke("ibv_ack_async_event", event)
    return events


@pytest.mark.parametrize("recover", [reset, rebind])
def test_a_function_that_forgot_everything_is_flushed_and_comes_back(make_pair, kernel_log,
                                                                     recover):
    function, nic = make_pair("weft", None)
    with Stage(function, nic) as stage:
        connection = check_all_is_flushed_after(lambda: reset_behind_the_drivers_back(function),
                                                stage)
        assert connection.peer.end() == "RST"
    assert "the RNIC has failed: it was reset" in kernel_log.read()
    assert "DOWN" in function.get("ports/1/state")

    recover(function)
    with Stage(function, nic) as stage:
        stage.connect().check_traffic()


@pytest.mark.own_guest
@pytest.mark.kernels("6.12-pci")
def test_a_function_that_hangs_is_given_up(stage_on_a_fresh_function, kernel_log, cleanup):
    cleanup.callback(rig.sh, "rnic-control kill")
    check_all_is_flushed_after(lambda: rig.sh("rnic-control stop"), stage_on_a_fresh_function)
    assert "the RNIC has failed" in kernel_log.read()


@contextlib.contextmanager
def endless_io(link):
    # fio can end only once the disconnect has failed its requests.
    with contextlib.ExitStack() as stack, storage.nvme(link.address) as disk:
        job = ["--name=endless", "--bs=64k", "--time_based", "--runtime=1h"]
        stack.enter_context(rig.background(storage.fio(disk, *job)))
        rig.wait_for(lambda: link.counters()["rx_bytes"] > storage.MIB, what="traffic")
        yield


@pytest.mark.kernels("6.12-pci", "7.3-pci")
def test_nfs_resumes_after_a_function_reset(pair):
    function, nic = pair
    with storage.nfs(nic.address, server_ns=nic.ns) as file:
        # The rate makes the job outlast the wait for its first traffic.
        job = ["--name=paced", "--bs=64k", "--size=6M", "--rate=,1M"]
        with rig.background(storage.fio(file, *job)) as fio:
            rig.wait_for(lambda: function.counters()["tx_bytes"] > 100_000, what="traffic")
            reset(function)
            fio.wait(timeout=100)
        assert function.counters()["tx_bytes"] > 100_000


@pytest.mark.kernels("debug-liar", *rig.scale([], ["debug-rare-liar"]))
@pytest.mark.not_repeated
@pytest.mark.soak
@pytest.mark.timeout(rig.scale(300, 1800))
def test_the_driver_survives_a_function_that_lies(link, kernel_log, record_property):
    """Consumers may fail or wait. None may outlast the function, or upset the kernel's checks."""
    rig.sh("modprobe weft_kverbs patience_s=1")
    for number in itertools.count():
        commands = [
            f"echo {LIAR_CASES[number % len(LIAR_CASES)].format(link.address)} >{kverbs.CONTROL}",
            f"weft-bench send {link.address} {HOME} size=200 signal_each=1 ops=256 time_ms=0",
        ]
        with contextlib.ExitStack() as stack:
            consumers = [stack.enter_context(rig.background(command)) for command in commands]
            with contextlib.suppress(TimeoutError):
                rig.wait_for(lambda: ended(consumers), timeout=1)  # noqa: B023
            reset_behind_the_drivers_back(link)
        rebind(link)
        reasons = Counter(re.findall("the RNIC has failed: (.*);", kernel_log.read()))
        if number + 1 >= LIAR_ROUNDS and reasons.keys() - {"it was reset"}:
            break
        assert number < max(50, LIAR_ROUNDS), "no lie was noticed"
    for reason, count in reasons.items():
        record_property(reason, count)


def ended(processes):
    return all(process.returncode is not None for process in processes)


@pytest.mark.parametrize("how", [
    # The last test of the file, so it needs no guest of its own.
    pytest.param("kill", marks=pytest.mark.kernels("debug-pci")),
    pytest.param("unplug", marks=[pytest.mark.kernels("6.12-pci"), pytest.mark.own_guest]),
])
def test_the_device_dies_under_fio(link, kernel_log, how):
    with endless_io(link):
        rig.sh(["rnic-control", how])
        rig.wait_for(lambda: "the RNIC has failed: it is gone" in kernel_log.read())
    rig.sh("rmmod weft")
