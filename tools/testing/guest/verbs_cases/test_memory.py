# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Regions, windows and the pages behind them."""

import errno
from pathlib import Path

import pytest

import rig
import verbs_abi as abi
from verbs import Pd, Window
from verbs_abi import Access, Sge, Status, WcFlag, WcOp
from verbs_cases.common import PEER, fetch, huge_pages, refused, stock_kernels

DENIED = Status.REM_ACCESS_ERR
BINDABLE = Access.LOCAL_WRITE | Access.MW_BIND
ZERO_BASED = 32
CHANGE_TRANSLATION, CHANGE_PD, CHANGE_ACCESS = 1, 2, 4
DATA = bytes(range(256)) * 40

either_type = pytest.mark.parametrize("kind", [1, 2])


def reregister(region, change, pd=None, address=0, length=0, access=0):
    """Returns whether it worked. The keys must stay, since peers hold them."""
    failed = abi.invoke("ibv_rereg_mr", region.pointer, change, pd, address, length, access)
    mr = abi.Mr.from_address(region.pointer)
    assert (mr.lkey, mr.rkey) == (region.lkey, region.rkey)
    return not failed


def bound(qp, kind, region, access=Access.REMOTE_READ, *part):
    window = Window(qp.pd, kind)
    wr_id = qp.bind(window, region, access, *part)
    [wc] = qp.send_cq.succeed()
    assert (wc.wr_id, wc.opcode) == (wr_id, WcOp.BIND_MW)
    return window


def pinned_pages():
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return int(counts["nr_foll_pin_acquired"]) - int(counts["nr_foll_pin_released"])


def test_region_at_an_address_of_the_consumers_choice(connect):
    a, b = connect()
    # The kernel wants the offset in the page to be the true one, which the guard sets.
    for iova in (64, 2**63 + 64):
        region = b.pd.register(DATA, iova=iova)
        assert fetch(a, region.rkey, iova + 5000, 300) == DATA[5000:5300]
    assert fetch(a, region.rkey, region.address, 1) == DENIED


def test_bad_registrations(connect):
    a, _ = connect()
    address = a.pd.register(8).address
    for where, length, access, number in (
        (address, 0, Access.ALL, errno.EINVAL),
        (address, 8, Access.REMOTE_WRITE, errno.EINVAL),
        (4096, 8, Access.ALL, errno.EFAULT),
    ):
        with refused(number):
            abi.create("ibv_reg_mr_iova2", a.pd.pointer, where, length, where, access)


def test_deregistration_ends_remote_access(connect):
    a, b = connect()
    region = b.pd.register(DATA)
    assert fetch(a, region.rkey, region.iova, 9) == DATA[:9]
    region.close()
    assert fetch(a, region.rkey, region.iova, 9) == DENIED


def test_reregistration_changes_the_rights(connect):
    a, b = connect()
    region = b.pd.register(DATA, Access.NONE)
    assert reregister(region, CHANGE_ACCESS, access=Access.ALL)
    a.write(a.pd.register(b"new"), region.rkey, region.iova)
    a.send_cq.succeed()
    assert fetch(a, region.rkey, region.iova, 9) == region.data[:9] == b"new" + DATA[3:9]
    assert reregister(region, CHANGE_ACCESS, access=Access.LOCAL_WRITE)
    assert fetch(a, region.rkey, region.iova, 9) == DENIED


def test_reregistration_moves_the_region(connect):
    a, b = connect()
    region, other = b.pd.register(8), b.pd.register(DATA)
    other.close()
    assert reregister(region, CHANGE_TRANSLATION, address=other.address, length=other.size)
    assert fetch(a, region.rkey, other.address, len(DATA)) == DATA
    assert fetch(a, region.rkey, region.address, 8) == DENIED


def test_reregistration_changes_the_domain(consumer, connect):
    a, b = connect()
    foreign = Pd(consumer, b.context)
    region = foreign.register(DATA)
    assert reregister(region, CHANGE_PD, b.pd.pointer)
    assert fetch(a, region.rkey, region.iova, 9) == DATA[:9]
    assert reregister(region, CHANGE_PD, foreign.pointer)
    assert fetch(a, region.rkey, region.iova, 9) == DENIED


def test_failed_reregistration_leaves_the_region(connect):
    a, b = connect()
    region = b.pd.register(DATA)
    assert not reregister(region, CHANGE_TRANSLATION, address=4096, length=8)
    bound(b, 1, region)
    assert not reregister(region, CHANGE_ACCESS, access=Access.LOCAL_WRITE)
    assert fetch(a, region.rkey, region.iova, 9) == DATA[:9]


@either_type
def test_window_opens_its_range_and_no_more(connect, kind):
    a, b = connect()
    region = b.pd.register(DATA, BINDABLE)
    rights = Access.REMOTE_READ | Access.REMOTE_WRITE | Access.REMOTE_ATOMIC
    window, start = bound(b, kind, region, rights, 4000, 5000), region.iova + 4000
    a.write(a.pd.register(bytes(8)), window.rkey, start)
    a.fetch_add(a.pd.register(8), window.rkey, start, 0x0101010101010101)
    a.send_cq.succeed(2)
    assert fetch(a, window.rkey, start, 5000) == b"\1" * 8 + DATA[4008:9000]
    assert fetch(a, window.rkey, start + 4999, 2) == DENIED


@either_type
def test_window_has_only_its_own_rights(connect, kind):
    a, b = connect()
    region = b.pd.register(DATA)
    window = bound(b, kind, region, Access.REMOTE_WRITE)
    assert fetch(a, window.rkey, region.iova, 1) == DENIED


@either_type
def test_region_stays_while_a_window_is_bound(connect, kind):
    a, b = connect()
    region = b.pd.register(DATA, BINDABLE)
    window = bound(b, kind, region)
    with refused(errno.EBUSY):
        region.close()
    assert fetch(a, window.rkey, region.iova, 9) == DATA[:9]
    window.close()
    assert fetch(a, window.rkey, region.iova, 9) == DENIED
    region.close()


def test_window_1_serves_its_domain_and_is_rebound_at_will(connect):
    a, b = connect()
    c, _ = connect(pd=b.pd)
    first, second = b.pd.register(8, BINDABLE), b.pd.register(DATA, BINDABLE)
    window = bound(b, 1, first)
    old_key = window.rkey
    b.bind(window, second, Access.REMOTE_READ)
    b.send_cq.succeed()
    first.close()
    assert fetch(c, window.rkey, second.iova, 9) == DATA[:9]
    assert fetch(c, old_key, second.iova, 9) == DENIED

    b.bind(window, second, Access.NONE, 0, 0)
    b.send_cq.succeed()
    second.close()
    assert fetch(a, window.rkey, second.iova, 9) == DENIED


def test_window_2_serves_one_queue_pair_and_may_start_at_zero(connect):
    a, b = connect()
    c, _ = connect(pd=b.pd)
    window = bound(b, 2, b.pd.register(DATA, BINDABLE), Access.REMOTE_READ | ZERO_BASED, 4100)
    assert fetch(a, window.rkey, 0, 5000) == DATA[4100:9100]
    assert fetch(c, window.rkey, 0, 1) == DENIED


@pytest.mark.parametrize("by", ["owner", "peer"])
def test_window_2_is_invalidated(connect, by):
    a, b = connect()
    region = b.pd.register(DATA, BINDABLE)
    window = bound(b, 2, region)
    if by == "owner":
        b.invalidate(window.rkey)
        assert b.send_cq.succeed()[0].opcode == WcOp.LOCAL_INV
    else:
        b.recv()
        a.send(invalidate=window.rkey)
        a.send_cq.succeed()
        [wc] = b.recv_cq.succeed()
        assert (wc.opcode, wc.flags, wc.imm_or_rkey) == (WcOp.RECV, WcFlag.WITH_INV, window.rkey)
    region.close()
    a.read(a.pd.register(1), window.rkey, region.iova)
    wc = a.send_cq.next()
    assert (wc.status, wc.vendor_err) == (DENIED, PEER | 0x0100)


def bind_twice(qp, other):
    region = qp.pd.register(8)
    qp.bind(bound(qp, 2, region), region, Access.REMOTE_READ)


BAD_BINDS = {
    "no right to bind": lambda qp, _: qp.bind(
        Window(qp.pd), qp.pd.register(8, Access.LOCAL_WRITE), Access.REMOTE_READ),
    "read-only region": lambda qp, _: qp.bind(
        Window(qp.pd, 1), qp.pd.register(8, Access.MW_BIND), Access.REMOTE_WRITE),
    "past the end": lambda qp, _: qp.bind(
        Window(qp.pd), qp.pd.register(8), Access.REMOTE_READ, 1, 8),
    "another PD": lambda qp, other: qp.bind(
        Window(other.pd), qp.pd.register(8), Access.REMOTE_READ),
    "still bound": bind_twice,
}


@pytest.mark.parametrize("fault", BAD_BINDS)
def test_bad_bind(connect, fault):
    a, b = connect()
    BAD_BINDS[fault](a, b)
    assert a.send_cq.next().status == Status.MW_BIND_ERR


def test_window_key_is_no_local_key(connect):
    a, _ = connect()
    region = a.pd.register(8)
    window = bound(a, 2, region)
    a.send(Sge(region.iova, 8, window.rkey))
    assert a.send_cq.next().status == Status.LOC_PROT_ERR


def test_exit_with_bound_windows_frees_everything(link, program):
    before = pinned_pages()
    program("exit_with_windows")
    assert pinned_pages() == before
    assert "qp 0 cm_id 0 mr 0" in rig.sh(["rdma", "resource", "show", link.name])


@pytest.mark.forks
def test_fork_leaves_the_parent_its_pages(program):
    program("fork")


@stock_kernels
@pytest.mark.stock_only  # for transparent huge pages
def test_huge_pages(program):
    with huge_pages(2):
        program("huge_pages")
