# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The driver in a kernel tree, as User Mode Linux, which is the quickest to build."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

import manual
from guest import MACHINE, TOP
from server import run

pytestmark = pytest.mark.timeout(1800)

# User Mode Linux has the I/O memory and DMA that the RDMA core needs only with PCI.
RDMA = """64BIT MODULES NET INET VIRTIO_UML UML_PCI_OVER_VIRTIO
          PRINTK KALLSYMS NULL_CHAN INFINIBAND INFINIBAND_USER_ACCESS INFINIBAND_ADDR_TRANS"""
DRIVER = "drivers/infiniband/hw/weft"


@pytest.fixture(scope="module")
def linux():
    """An overlay keeps the cached source as it is."""
    source = run(MACHINE / "provide", "source", "6.12").splitlines()[-1]
    with tempfile.TemporaryDirectory(dir=TOP / "build") as name:
        folder = Path(name)
        for part in ("linux", "upper", "work", "weft"):
            (folder / part).mkdir()
        (folder / "weft/scripts").symlink_to(TOP / "scripts")
        run("mount", "-t", "overlay", "-o", f"lowerdir={source},upperdir=upper,workdir=work",
            "linux", "linux", folder=folder)
        try:
            run(TOP / "scripts/copy-to-kernel", folder / "linux")
            yield folder / "linux"
        finally:
            run("umount", folder / "linux")


def make(linux, *targets):
    command = ["make", "-s", f"-j{os.cpu_count()}", "ARCH=um", "O=.rdma", *targets]
    return run("env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", *command, folder=linux)


def build(linux, driver):
    options = [f"CONFIG_{name}=y" for name in RDMA.split()] + [f"CONFIG_INFINIBAND_WEFT={driver}"]
    (linux / "wanted").write_text("\n".join(options) + "\n")
    make(linux, f"KCONFIG_ALLCONFIG={linux}/wanted", "allnoconfig")
    assert set(options) <= set((linux / ".rdma/.config").read_text().splitlines())
    warnings = make(linux, "linux", "modules")
    assert "weft" not in warnings, warnings
    return linux / ".rdma"


def test_kunit_runs_every_suite(linux):
    output = run("bash", "-ec", manual.RUN_KUNIT, folder=linux.parent / "weft")
    sources = "".join(path.read_text() for path in (TOP / "kunit").glob("*.c"))
    suites = len(re.findall(r"^static struct kunit_suite ", sources, re.M))
    assert suites and len(re.findall(r"= \[PASSED\] weft", output)) == suites
    assert re.search(r"Ran (\d+) tests: passed: \1\b", output)
    # This was the second copy.
    assert (linux / "drivers/Makefile").read_text().count("WEFT") == 1


def test_as_a_module(linux):
    assert "rdma-link-weft" in run("modinfo", "-F", "alias", build(linux, "m") / DRIVER / "weft.ko")


def test_built_in(linux):
    # It has no root, so it ends in a panic.
    command = [build(linux, "y") / "linux", "mem=256M", "initcall_debug", "loglevel=8", "con=null",
               "con0=null,fd:1", f"uml_dir={linux}"]
    boot = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=60, start_new_session=True)
    assert re.search(r"initcall weft_init\S* returned 0 ", boot.stdout + boot.stderr)
