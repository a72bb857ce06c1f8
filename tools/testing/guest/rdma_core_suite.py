# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs rdma-core's own Python tests on a device, and prints each outcome as a line of JSON.

Most of its traffic tests connect queue pairs by hand, as only InfiniBand and RoCE
can. With --rdma-cm that one step goes through rdma_cm, and the rest is unchanged.
"""

import argparse
import functools
import gzip
import importlib
import json
import sys
import tempfile
import unittest
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import rig
from consumer import Consumer
from verbs_abi import QP_STATE_MASK, Cm, ConnParam, QpState, call

SOURCE = Path("/usr/share/doc/rdma-core/tests")
VENDOR_TESTS = ("test_mlx5", "test_efa", "test_cuda")


def unpack(folder: Path) -> None:
    """Debian compresses the larger files."""
    folder.mkdir()
    for file in SOURCE.glob("*.py*"):
        if not file.name.startswith(VENDOR_TESTS):
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            (folder / file.name.removesuffix(".gz")).write_bytes(data)


def load(folder: Path, device: str) -> unittest.TestSuite:
    unpack(folder / "tests")
    sys.path[:0] = [str(folder), str(folder / "tests")]
    sys.argv[1:] = ["--dev", device, "--gid", "0"]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))

    # Every test would start two programs to learn the same address.
    case = sys.modules["tests.base"].RDMATestCase
    for name in ("get_net_name", "get_ip_mac_address"):
        setattr(case, name, staticmethod(functools.cache(getattr(case, name))))
    return suite


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        yield from flatten(member) if isinstance(member, unittest.TestSuite) else [member]


def connect_players(case: Any) -> None:
    consumer = case.enterContext(Consumer())
    listener = consumer.listen(case.ip_addr)
    for active_qp, passive_qp in zip(case.client.qps, case.server.qps, strict=True):
        terms = {"responder_resources": 8, "initiator_depth": 8}
        active = consumer.resolve(listener.address)
        call("rdma_connect", active.pointer, ConnParam(qp_num=active_qp.qp_num, **terms))
        passive = listener.next()
        call("rdma_accept", passive.pointer, ConnParam(qp_num=passive_qp.qp_num, **terms))
        active.expect(Cm.ESTABLISHED)
        passive.expect(Cm.ESTABLISHED)


def reconnect_players(case: Any) -> None:
    for player in (case.client, case.server):
        reset = sys.modules["pyverbs.qp"].QPAttr(qp_state=QpState.RESET)
        player.qp.modify(reset, QP_STATE_MASK)
    connect_players(case)


def connect_through_rdma_cm() -> None:
    base = sys.modules["tests.base"]
    exchange_numbers = base.RDMATestCase.pre_run

    def pre_run(case: Any) -> None:
        exchange_numbers(case)
        if isinstance(case.client, base.RCResources):
            connect_players(case)

    base.RCResources.to_rts = lambda _: None
    base.RDMATestCase.pre_run = pre_run
    sys.modules["tests.test_mr"].MRTest.restate_qps = reconnect_players


def run(case: unittest.TestCase) -> tuple[str, str]:
    result = unittest.TestResult()
    case.run(result)
    if problems := result.errors + result.failures:
        return "error", problems[0][1]
    return ("skipped", result.skipped[0][1]) if result.skipped else ("passed", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("--rdma-cm", action="store_true")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN")
    parser.add_argument("--omit", nargs="+", default=[], metavar="PATTERN")
    options = parser.parse_args()

    rig.drop_unused_providers()
    with tempfile.TemporaryDirectory() as folder:
        suite = load(Path(folder), options.device)
        if options.rdma_cm:
            connect_through_rdma_cm()
        for case in flatten(suite):
            name = case.id().partition(".")[2]
            if any(fnmatch(name, pattern) for pattern in options.only):
                omitted = any(fnmatch(name, pattern) for pattern in options.omit)
                outcome, detail = ("omitted", "") if omitted else run(case)
                print(json.dumps({"test": name, "outcome": outcome, "detail": detail}), flush=True)


if __name__ == "__main__":
    main()
