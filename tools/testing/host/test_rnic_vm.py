# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""scripts/vm --pci: the wire, the guest's hold on weft-rnic, and the verdict."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

VM = Path(__file__).resolve().parents[3] / "scripts/vm"


def child_named(parent, name):
    found = subprocess.run(["pgrep", "-P", str(parent), "-x", name], capture_output=True).stdout
    return int(found or 0)


@pytest.mark.parametrize("option", ["--iommu", "--second-function", "--lie=0"])
def test_option_needs_pci(option):
    done = subprocess.run([VM, option, "--", "true"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "need --pci" in done.stderr


def test_functions_are_on_the_wire_and_the_guest_may_end_them():
    script = """
        for ip in 198.51.100.1 fd00:6::3; do ip netns exec peer ping -c 1 -w 60 $ip >&2; done
        functions() { echo $(grep -lx 0x10f7 /sys/bus/pci/devices/*/device | cut -d / -f 6); }
        echo $WEFT_PCI
        functions
        rnic-control stop
        rnic-control continue
        rnic-control unplug
        rnic-control kill rnic1
        functions
    """
    command = [VM, "--pci", "--second-function", "--", "bash", "-ec", script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "1\n0000:00:11.0 0000:00:13.0\n0000:00:13.0\n"


def test_a_weft_rnic_that_dies_unasked_fails_the_run():
    command = [VM, "--pci", "--", "sleep", "1000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as vm:
        while not (qemu := child_named(vm.pid, "qemu-system-x86")):
            assert vm.poll() is None
            time.sleep(0.1)
        # So that the guest cannot be the first to fail.
        os.kill(qemu, signal.SIGSTOP)
        os.kill(child_named(vm.pid, "weft-rnic"), signal.SIGKILL)
        assert "weft-rnic ended with -9" in vm.communicate()[1]
    assert vm.returncode == 125
