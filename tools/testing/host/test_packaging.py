# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What can be checked of installing in a moment. The rest is in tools/testing/install."""

import re
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
PORTAL = "sys/kernel/config/target/iscsi/iqn.a/tpgt_1/np/0.0.0.0:3260/iser"

# Stands in for rdma, modprobe and systemctl. Its links refuse every value of mpa/markers.
STAND_IN = f"""#!/bin/bash -e
    echo "${{0##*/}} $*" >>/run/calls
    device=/sys/class/infiniband/$3
    case "$1 $2" in
    "link add")
        cp /{PORTAL} /run/portal-at-add
        mkdir -p $device/{{mpa,classes/5}}
        for file in port_mapper mpa/{{crc,markers}} classes/5/dscp; do echo 0 >$device/$file; done
        mount --bind -o ro $device/mpa/markers $device/mpa/markers ;;
    "link delete")
        umount --quiet $device/mpa/markers || true
        rm -r $device ;;
    esac
"""


@pytest.fixture
def root(tmp_path):
    for folder in ("bin", "etc/weft", "run", "sys/class/infiniband/weft0", Path(PORTAL).parent):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / PORTAL).write_text("1\n")
    for name in ("rdma", "modprobe", "systemctl"):
        (tmp_path / "bin" / name).write_text(STAND_IN)
        (tmp_path / "bin" / name).chmod(0o755)
    return tmp_path


def weft_link(root, action, text="", **variables):
    """Runs the unit's script over root's /etc, /run and /sys, as systemd would."""
    (root / "etc/weft/eth0.conf").write_text(text)
    script = 'for name in etc run sys; do mount --bind $name /$name; done; exec "$0" "$1" eth0'
    return subprocess.run(
        ["unshare", "--mount", "--net", "sh", "-ec", script, TOP / "packaging/weft-link", action],
        env={"PATH": f"{root}/bin:/usr/bin", "RUNTIME_DIRECTORY": "/run", **variables},
        cwd=root, capture_output=True, text=True,
    )


def devices(root):
    return sorted(path.name for path in (root / "sys/class/infiniband").iterdir())


def test_each_variable_sets_its_file(root):
    text = "# Mine\r\n\r\n PORT_MAPPER = 1\r\n; Too\r\nCLASSES_5_DSCP='Keep'"
    done = weft_link(root, "start", text, PORT_MAPPER="1", CLASSES_5_DSCP="Keep")
    assert (done.returncode, done.stderr) == (0, "")
    device = root / "sys/class/infiniband/weft1"
    values = [(device / name).read_text() for name in ("port_mapper", "classes/5/dscp", "mpa/crc")]
    assert values == ["1\n", "keep\n", "0\n"]
    assert "systemctl start iwpmd.service" in (root / "run/calls").read_text()


def test_an_iser_portal_waits_for_the_settings(root):
    assert weft_link(root, "start").returncode == 0
    assert [(root / name).read_text() for name in ("run/portal-at-add", PORTAL)] == ["0\n", "1\n"]


def test_stopping_finds_a_renamed_link(root):
    weft_link(root, "start", "NAME=first", NAME="first")
    (root / "sys/class/infiniband/first").rename(root / "sys/class/infiniband/second")
    assert weft_link(root, "stop", "NAME=weft0", NAME="weft0").returncode == 0
    assert devices(root) == ["weft0"]


@pytest.mark.parametrize("text, variables, complaint", [
    ("MPA_MARKERS=yes", {"MPA_MARKERS": "yes"}, "eth0.conf: bad value in MPA_MARKERS='yes'"),
    ("NAME=../a b", {"NAME": "../a b"}, "eth0.conf: bad value in NAME='../a b'"),
    ("\nMPA_CRCS=0", {"MPA_CRCS": "0"}, "eth0.conf:2:MPA_CRCS=0: not SETTING=VALUE"),
    ("mpa_crc=0", {"mpa_crc": "0"}, "eth0.conf:1:mpa_crc=0: not SETTING=VALUE"),
    ("MPA_CRC 0", {}, "eth0.conf:1:MPA_CRC 0: not SETTING=VALUE"),
    ("export MPA_CRC=0", {}, "eth0.conf:1:export MPA_CRC=0: not SETTING=VALUE"),
    ("MPA_CRC=0\xa0", {}, "eth0.conf:1:MPA_CRC=0M-BM- : not SETTING=VALUE"),
    ("\ufeffMPA_CRC=0", {}, "byte-order mark"),
], ids=["value", "device", "unknown", "small", "no-sign", "export", "ascii", "bom"])
def test_a_mistake_is_named_and_leaves_no_link(root, text, variables, complaint):
    done = weft_link(root, "start", text, **variables)
    assert done.returncode == 1 and complaint in done.stderr
    assert devices(root) == ["weft0"]
    assert (root / PORTAL).read_text() == "1\n"


@pytest.mark.parametrize("version, refused", [
    ("5.15", True), ("6.2", True), ("6.11", True), ("6.12", False), ("7.0", False),
])
def test_an_old_kernel_is_told_the_minimum(version, refused):
    numbers = "VERSION={} PATCHLEVEL={}".format(*version.split(".")).split()
    kbuild = ["make", "-f", TOP / "Kbuild", "--eval=all:", *numbers]
    dkms = ["env", f"kernelver={version}.0-1-amd64", "bash", TOP / "packaging/dkms.conf"]
    done = [subprocess.run(command, capture_output=True, text=True) for command in (kbuild, dkms)]
    assert bool(done[0].returncode) == refused
    message = f"weft needs Linux 6.12 or later, and this is {version}"
    assert [message in each.stderr for each in done] == [refused, refused]


def test_the_readme_installs_as_the_manual_does():
    """The installation tests run the manual's commands."""
    readme = (TOP / "README.md").read_text()
    commands = re.search(r"Install it on a server.*?```sh\n(.*?)```", readme, re.S)[1].splitlines()
    page = (TOP / "Documentation/install.rst").read_text()
    manual = "".join(re.findall(r"code-block:: sh\n\n((?:   .*\n)+)", page)).splitlines()
    assert commands and [line for line in commands if f"   {line}" not in manual] == []
