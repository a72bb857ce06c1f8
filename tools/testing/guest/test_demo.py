# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What `make demo` prints."""

import re

import pytest

import rig


@pytest.mark.kernels("6.12-pci")
@pytest.mark.not_repeated
@pytest.mark.timeout(240)
def test_demo_accounts_for_each_step():
    account = rig.sh("tools/testing/demo", timeout=230)
    assert "state ACTIVE" in account
    assert "proto=rdma" in account
    assert "over iser" in account
    assert account.count("every checksum right") == 3
    assert re.search(r"weft-0@\S+ +[1-9]", account)
    assert re.search(r"rx_bytes +\d+,\d+,\d+", account)
    assert account.endswith("All data verified.\n")
