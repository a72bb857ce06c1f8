# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The verbs, weft to weft. The tests are gathered here so that one guest runs them all."""

import pytest

import rig
from verbs_cases.test_completions import *  # noqa: F403
from verbs_cases.test_kernel import *  # noqa: F403
from verbs_cases.test_limits import *  # noqa: F403
from verbs_cases.test_memory import *  # noqa: F403
from verbs_cases.test_queues import *  # noqa: F403
from verbs_cases.test_requests import *  # noqa: F403

pytestmark = [pytest.mark.kernels("6.12", "7.3", "debug"), pytest.mark.tidy]


@pytest.fixture(scope="module")
def link():
    rig.drop_unused_providers()
    with rig.local_link() as made:
        yield made


@pytest.fixture
def connect(consumer, link):
    """Returns two queue pairs that are connected to each other, each with its own PD."""
    return lambda **options: [end.qp for end in consumer.pair(link.address, **options)]


@pytest.fixture
def program(link):
    """Runs a case of tools/testing/verbs."""

    def run(case, timeout=100, rounds=1):
        return rig.sh(["weft-verbs", case, link.address, str(rounds)], timeout=timeout)

    return run
