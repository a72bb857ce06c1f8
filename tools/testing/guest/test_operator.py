# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What an operator sets and sees. The tests are gathered here so that one guest runs them all."""

import pytest

import rig
from operator_cases.test_classes import *  # noqa: F403
from operator_cases.test_diagnosis import *  # noqa: F403
from operator_cases.test_manual import *  # noqa: F403
from operator_cases.test_settings import *  # noqa: F403
from stage import Stage


@pytest.fixture
def own_stage():
    """A stage on a new link, whose counters are 0 and whose log is not rate-limited yet."""
    with rig.veth_pair("weft", None, namespaces=(None, "far")) as links:
        rig.wait_until_reachable(links[1], links[0].address)
        with Stage(*links) as made:
            yield made
