# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The packages and the unit, on a server that has never seen the checkout."""

import shutil

import pytest

import manual
import scenario
from scenario import DEVICE
from server import WORK

pytestmark = pytest.mark.timeout(2400)
UNIT = "weft@dummy0"


def install(server):
    with scenario.new_server() as builder:
        scenario.clone(builder)
        builder.offline(manual.BUILD_PACKAGES)
        assert builder.offline("git status --short") == ""
        with builder.mounted() as source, server.mounted() as root:
            (root / WORK / "build").mkdir()
            for package in (source / WORK).glob("build/*.deb"):
                shutil.copy(package, root / WORK / "build")
    server.offline(manual.INSTALL_PACKAGES)


@pytest.fixture(scope="module")
def server():
    with scenario.new_server() as server:
        install(server)
        scenario.first_boot(server)
        assert "CN=DKMS module signing key" in scenario.enrol(server, manual.ENROL_DKMS_KEY)
        server.shut_down()
        server.boot()
        yield server


@pytest.fixture
def dummy(server):
    """Gives a function that starts the unit on a second interface, from a file of settings."""
    def start(text):
        server.sh(f"printf %b '{text}' | sudo tee /etc/weft/dummy0.conf")
        return server.sh(f"""
            sudo systemctl start {UNIT} || true
            sudo journalctl --sync
            sudo journalctl --unit {UNIT} --invocation 0 --output cat
        """)

    server.sh("sudo ip link add dummy0 type dummy")
    yield start
    server.sh(f"""
        sudo systemctl stop {UNIT}
        sudo systemctl reset-failed
        sudo ip link delete dummy0
    """)


def test_everything_returns_after_a_reboot(server):
    scenario.check_everything_is_back(server)


def test_the_provider_is_tied_to_its_libibverbs(server):
    scenario.check_provider(server, "/usr")
    major = int(server.sh("dpkg-query -Wf '${Version}' libibverbs1").split(".")[0])
    depends = server.sh("dpkg-query -Wf '${Depends}' weft-tools")
    assert f"libibverbs1 (>= {major})" in depends and f"libibverbs1 (<< {major + 1}~)" in depends


def test_dkms_signs_the_module(server):
    assert server.sh("/sbin/modinfo -F signer weft") == "DKMS module signing key\n"


def test_settings_as_people_write_them(server, dummy):
    dummy(r'# Mine\r\n\r\n  NAME = "second"\r\nMPA_CRC=0  \r\n'
          r'CLASSES_5_DSCP=46\r\nCLASSES_6_DSCP=Keep\r\nMPA_REVISION="1"')
    values = server.sh(f"""
        systemctl is-active {UNIT}
        cd /sys/class/infiniband/second
        cat mpa/crc mpa/revision classes/5/dscp classes/6/dscp
    """)
    assert values.split() == ["active", "0", "1", "46", "keep"]


@pytest.mark.parametrize("text, complaint", [
    ("MPA_REVISION=3", "dummy0.conf: bad value in MPA_REVISION='3'"),
    ("MPA_CRC=$(touch /ran)", "bad value in MPA_CRC='$(touch /ran)'"),
    (r"MPA_CRC=1\nMPA_CRCS=0", "dummy0.conf:2:MPA_CRCS=0"),
    ("NAME=storage0", "cannot add storage0"),
], ids=["value", "shell", "name", "taken"])
def test_a_bad_setting_is_named_and_changes_nothing(server, dummy, text, complaint):
    assert complaint in dummy(text)
    state = server.sh(f"""
        test ! -e /ran
        systemctl is-failed {UNIT}
        ls /sys/class/infiniband
        cat /sys/kernel/config/target/iscsi/*/tpgt_1/np/*/iser
    """)
    assert state.split() == ["failed", "storage0", "1"]


def test_the_link_follows_its_interface(server):
    """NFS and the iSER portal listen on the wildcard address all the while."""
    server.sh(f"""
        card=$(basename $(readlink /sys/class/net/eth0/device))
        echo $card | sudo tee /sys/bus/virtio/drivers/virtio_net/unbind
        until [[ $(systemctl is-active weft@eth0) == inactive ]]; do sleep 1; done
        test ! -e {DEVICE}
        echo $card | sudo tee /sys/bus/virtio/drivers/virtio_net/bind
        until systemctl is-active weft@eth0; do sleep 1; done
    """)
    scenario.check_everything_is_back(server)


def test_an_iser_portal_needs_the_port_mapper(server):
    journal = server.sh("""
        sudo sed -i /PORT_MAPPER/d /etc/weft/eth0.conf
        sudo systemctl restart weft@eth0 || true
        sudo journalctl --sync
        sudo journalctl --unit weft@eth0 --invocation 0
    """)
    server.sh(manual.CONFIGURE)
    assert "iSER portal needs PORT_MAPPER=1" in journal
    scenario.check_everything_is_back(server)


def test_shutdown_another_kernel_and_purge(server):
    scenario.shut_down_under_io(server)
    old = server.offline("""
        sudo dkms build weft/$(dpkg-query -Wf '${Version}' weft-dkms) -k 6.9.0 \
            --kernelsourcedir /lib/modules/$(uname -r)/build || echo status $?
    """)
    assert "weft needs Linux 6.12 or later, and this is 6.9.0" in old and "status 77" in old

    scenario.boot_the_other_kernel(server)
    scenario.check_everything_is_back(server)
    scenario.disable(server)
    server.shut_down()
    server.offline(manual.PURGE)
    assert scenario.leftovers(server) == []
