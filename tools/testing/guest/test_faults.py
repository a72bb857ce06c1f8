# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Faults of networks, peers and processes. The tests are gathered so that they share a guest."""

import pytest

import faults
import rig
from fault_cases.test_addresses import *  # noqa: F403
from fault_cases.test_churn import *  # noqa: F403
from fault_cases.test_peers import *  # noqa: F403
from fault_cases.test_storage import *  # noqa: F403

pytestmark = [pytest.mark.kernels("debug"), pytest.mark.builtin_only]


@pytest.fixture(autouse=True, scope="module")
def nothing_leaks():
    rig.drop_unused_providers()
    yield
    rig.wait_for(lambda: not faults.tcp_sockets("alloc") and not faults.pinned_pages(),
                 what="sockets and pinned pages to be released")


@pytest.fixture(scope="class")
def stage_links():
    """Narrower than the usual one, whose link would be in the way of other tests."""
    with rig.veth_pair("weft", None, namespaces=(None, "far")) as made:
        rig.wait_until_reachable(made[0], made[1].address)
        yield made
