# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The settings files of a device."""

import errno
from contextlib import nullcontext

import pytest

import rig

# Each file's default, and its other value.
SETTINGS = {
    "mpa/crc": ("1", "0"),
    "mpa/markers": ("0", "1"),
    "mpa/revision": ("2", "1"),
    "mpa/peer_to_peer": ("1", "0"),
    "port_mapper": ("0", "1"),
}
BAD_VALUES = ["3", "-1", "256", "257", "4294967297", "1x", "1 1", "maybe", "\n"]


def read_all(link):
    return {name: (link.path / name).read_text() for name in SETTINGS}


DEFAULTS = {name: f"{default}\n" for name, (default, _) in SETTINGS.items()}


@pytest.mark.parametrize("newline", ["", "\n"], ids=["bare", "newline"])
def test_a_write_changes_one_setting_of_one_device(pair, newline):
    link, other = pair
    for name, (default, changed) in SETTINGS.items():
        (link.path / name).write_text(changed + newline)
        assert read_all(link) == DEFAULTS | {name: f"{changed}\n"}
        assert read_all(other) == DEFAULTS
        (link.path / name).write_text(default + newline)
        assert read_all(link) == DEFAULTS


@pytest.mark.parametrize("name", SETTINGS)
def test_a_bad_value_is_refused_and_the_old_one_kept(link, name):
    for old in SETTINGS[name]:
        link.set(name, old)
        for bad in [*BAD_VALUES, *{"0", "2"} - set(SETTINGS[name])]:
            with pytest.raises(OSError) as refusal:
                (link.path / name).write_text(bad)
            assert (refusal.value.errno, link.get(name)) == (errno.EINVAL, old), repr(bad)


@pytest.mark.parametrize("name, default, good, bad", [
    ("dscp", "keep", {"0": "0", " 63 \r\n": "63", "0x2E": "46", "010": "10", "KEEP\n": "keep"},
     ["64", "-1", "keeps", "4294967295", "\n"]),
    ("priority", "0", {"6\n": "6", "0x10002": None if rig.PCI else "65538"},
     ["-1", "4294967296", "keep"]),
    ("weight", "10", {"1": "1", "100\n": "100"}, ["0", "101", "257", "1.5", "keep"]),
], ids=["dscp", "priority", "weight"])
def test_the_class_table_takes_what_people_type(link, name, default, good, bad):
    file = link.path / f"classes/3/{name}"
    for text, value in [*good.items(), *dict.fromkeys(bad).items()]:
        old = file.read_text().strip()
        with nullcontext() if value else pytest.raises(OSError, match="Invalid argument"):
            file.write_text(text)
        assert file.read_text() == f"{value or old}\n", repr(text)
    assert {link.get(f"classes/{n}/{name}") for n in range(8) if n != 3} == {default}


def test_settings_are_there_in_another_namespace(link):
    with rig.new_namespace("other"):
        files = f"{link.path}/classes/7/weight {link.path}/mpa/revision"
        rig.sh(["ip", "netns", "exec", "other", "sh", "-c", f"echo 1 | tee {files}"])
    assert link.get("classes/7/weight") == link.get("mpa/revision") == "1"
