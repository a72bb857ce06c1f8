# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""These tests start QEMU themselves, with the help of the test machine's modules."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[3] / "scripts/machine"))
pytest.register_assert_rewrite("scenario")
