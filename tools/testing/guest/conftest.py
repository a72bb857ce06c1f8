# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Fixtures for the tests that run in a guest."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

import rig


@pytest.fixture
def cleanup() -> Iterator[ExitStack]:
    """Undoes, after the test, whatever it is given."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def link(request: pytest.FixtureRequest) -> Iterator[rig.Link]:
    """A link on a local interface: weft, or the driver given as an indirect parameter."""
    with rig.local_link(getattr(request, "param", "weft")) as made:
        yield made


@pytest.fixture
def make_pair(cleanup: ExitStack) -> Callable[..., tuple[rig.Link, rig.Link]]:
    """Makes two links joined by veth, from the arguments of rig.veth_pair."""

    def make(*args: Any, **kwargs: Any) -> tuple[rig.Link, rig.Link]:
        return cleanup.enter_context(rig.veth_pair(*args, **kwargs))

    return make


@pytest.fixture
def pair(request: pytest.FixtureRequest) -> Iterator[tuple[rig.Link, rig.Link]]:
    """Two links in two namespaces: weft, or the two drivers given as an indirect parameter."""
    with rig.veth_pair(*getattr(request, "param", ())) as made:
        yield made


@pytest.fixture
def kernel_log() -> rig.KernelLog:
    """The kernel's messages since the test began."""
    return rig.KernelLog()
