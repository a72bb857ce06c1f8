# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The guest and its fixtures, shown to work without weft."""

from pathlib import Path

import pytest

import rig

pytestmark = [pytest.mark.kernels("6.12", "7.3", "debug"), pytest.mark.not_repeated]


def rping(server, client):
    with server.background(f"rping -s -a {server.address} -p 7174 -C 3 -V") as listener:
        server.wait_for_listener(7174)
        output = client.sh(f"rping -c -a {server.address} -p 7174 -C 3 -V -v")
        listener.wait()
    assert output.count("ping data") == 3


@pytest.mark.parametrize("link", ["siw"], indirect=True)
def test_siw_on_a_local_link(link):
    rping(link, link)


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("driver", ["siw-gso-crc", "siw"])
def test_siw_across_namespaces(make_pair, driver):
    rping(*make_pair(driver, driver))


def test_kernel_log_starts_at_its_mark():
    Path("/dev/kmsg").write_text("before the mark\n")
    log = rig.KernelLog()
    Path("/dev/kmsg").write_text("after the mark\n")
    assert "after the mark" in log.read()
    assert "before the mark" not in log.read()
