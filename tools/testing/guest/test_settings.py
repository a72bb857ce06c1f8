# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The settings files of a device."""

import errno

import pytest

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
