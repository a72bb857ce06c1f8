# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Fixtures for the tests that run in a guest."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("consumer", "peer", "sctp", "stage", "verbs")

import rig  # noqa: E402
from consumer import Consumer  # noqa: E402
from stage import Stage  # noqa: E402

# Each folder is imported by one test file.
collect_ignore_glob = ["*_cases"]

CHECKS_DMA = rig.PCI and rig.KERNEL == "debug"
DMA_DEBUGFS = Path("/sys/kernel/debug/dma-api")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Stretches each test's time limit on a slow kernel."""
    for item in items:
        marker = item.get_closest_marker("timeout")
        limit = float(marker.args[0] if marker else config.getini("timeout"))
        item.add_marker(pytest.mark.timeout(limit * rig.SLOWDOWN), append=False)


def pytest_runtest_logstart(nodeid: str) -> None:
    """Names the test in the kernel's log, to show which one caused a warning."""
    if rig.KERNEL:
        Path("/dev/kmsg").write_text(f"<4>test: {nodeid[:200]}\n")


def allow_dma_reports() -> None:
    """The kernel prints only so many, and overlaps that are passed over use them up."""
    (DMA_DEBUGFS / "num_errors").write_text("8")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if CHECKS_DMA:
        allow_dma_reports()
        if not item.get_closest_marker("starves"):
            assert (DMA_DEBUGFS / "disabled").read_text() == "N\n", "the DMA checks have stopped"


def pytest_runtest_teardown() -> None:
    if CHECKS_DMA:
        allow_dma_reports()


@pytest.fixture(autouse=True, scope="session")
def only_in_a_guest() -> None:
    if not rig.KERNEL:
        pytest.exit("these tests load modules: run them with make test or scripts/vm", 2)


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


@pytest.fixture
def consumer(link: rig.Link) -> Iterator[Consumer]:
    """An rdma_cm consumer in this process, which ends before the local link does."""
    with Consumer() as made:
        yield made


@pytest.fixture(scope="module")
def stage_links() -> Iterator[tuple[rig.Link, rig.Link]]:
    with rig.veth_pair("weft", None, namespaces=(None, "far")) as made:
        # Spares the first connect its wait for the neighbour.
        made[1].sh(["ping", "-c", "1", made[0].address])
        yield made


@pytest.fixture
def stage(stage_links: tuple[rig.Link, rig.Link]) -> Iterator[Stage]:
    """A consumer of weft and scripted peers. The tests of one file share the link."""
    with Stage(*stage_links) as made:
        yield made
