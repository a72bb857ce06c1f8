# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the verbs tests share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from verbs import Completion, Cq, Qp
from verbs_abi import Status

# For what is slow and cannot depend on the kernel.
one_kernel = pytest.mark.kernels("6.12")
stock_kernels = pytest.mark.kernels("6.12", "7.3")
maps_much = pytest.mark.maps_much
# For what is too slow for every run. Documentation/verbs.rst says how to run it.
by_hand = [pytest.mark.kernels(), pytest.mark.not_repeated]

# The origins in vendor_err.
PEER, LOCAL = 0x10000, 0x20000


@contextmanager
def refused(number: int) -> Iterator[None]:
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno == number, caught.value


@contextmanager
def huge_pages(count: int) -> Iterator[None]:
    pool = Path("/proc/sys/vm/nr_hugepages")
    pool.write_text(str(count))
    try:
        assert int(pool.read_text()) == count
        yield
    finally:
        pool.write_text("0")


def outcomes(cq: Cq, count: int) -> list[tuple[int, Status]]:
    return [(wc.wr_id, wc.status) for wc in cq.take(count)]


def settle(qp: Qp) -> None:
    """Returns once the peer has placed all that was posted. No send completion may be due."""
    wr_id = qp.read((), 0, 0)
    assert outcomes(qp.send_cq, 1) == [(wr_id, Status.SUCCESS)]


def deliver(sender: Qp, receiver: Qp) -> Completion:
    """Checks that a Send gets through, and returns the receive's completion."""
    data = os.urandom(3000)
    sink = receiver.pd.register(len(data))
    wr_id = receiver.recv(sink)
    sender.send(sender.pd.register(data))
    sender.send_cq.succeed()
    [wc] = receiver.recv_cq.succeed()
    assert (wc.wr_id, sink.data) == (wr_id, data)
    return wc


def fetch(qp: Qp, rkey: int, address: int, length: int) -> bytes | Status:
    """Returns what a Read brings, or the status with which it fails."""
    sink = qp.pd.register(length)
    qp.read(sink, rkey, address)
    status = qp.send_cq.next().status
    return status if status else sink.data


def stall(sender: Qp) -> int:
    """Makes later requests stay incomplete for 5 s, if the peer has posted no receive.

    Returns the id of a Read that waits behind a Send that the peer cannot place.
    """
    sender.send()
    sender.send_cq.succeed()
    return sender.read((), 0, 0)
