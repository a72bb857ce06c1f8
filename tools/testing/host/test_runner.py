# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The test runner must not take a failure for a success."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(TOP / "tools/testing/runner"))

import ktap  # noqa: E402
import pytest_jobs  # noqa: E402

KTAP = """\
KTAP version 1
1..1
    KTAP version 1
    # Subtest: rings
    1..3
    ok 1 wraps
        KTAP version 1
        # Subtest: sizes
        ok 1 small
    # sizes: EXPECTATION FAILED
        not ok 2 large
    not ok 2 sizes
    ok 3 huge # SKIP no memory
not ok 1 rings
    # Subtest: keys
    # failed to initialize (-12)
not ok 1 keys
"""


def test_each_kunit_case_counts_once():
    results = list(ktap.parse(KTAP))
    assert [(result.name, result.outcome) for result in results] == [
        ("kunit/rings.wraps", "passed"),
        ("kunit/rings.sizes", "failed"),
        ("kunit/rings.huge", "skipped"),
        ("kunit/keys", "failed"),
    ]
    assert "EXPECTATION FAILED" in results[1].detail


def test_a_word_that_matches_nothing_fails():
    done = subprocess.run([TOP / "tools/testing/run", "@@"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1] == "0 passed, 0 failed"


@pytest.fixture
def outcomes(monkeypatch):
    """Runs a test file in a guest, and returns its outcomes by the end of their names."""
    monkeypatch.chdir(TOP)

    def run(source):
        with tempfile.TemporaryDirectory(dir="build") as folder:
            Path(folder, "test_sample.py").write_text(source)
            tests, _ = pytest_jobs.collect(folder)
            results = list(pytest_jobs.run(tests, "6.12"))
        return {r.name.rpartition("test_")[2].split()[0]: r.outcome for r in results}

    return run


def test_failures_timeouts_and_crashes_in_a_guest_count(outcomes):
    source = """if True:
        import pathlib, time, pytest
        def test_good(): pass
        def test_bad(): assert False
        def test_skip(): pytest.skip("no reason")
        @pytest.mark.timeout(1)
        def test_slow(): time.sleep(100)
        def test_crash(): pathlib.Path("/proc/sysrq-trigger").write_text("c")
        def test_after(): pass
    """
    failures = dict.fromkeys(["bad", "slow", "crash", "after"], "failed")
    assert outcomes(source) == {"good": "passed", "skip": "skipped", **failures}


def test_a_kernel_warning_fails_the_file(outcomes):
    source = """if True:
        import pathlib
        def test_warn(): pathlib.Path("/dev/kmsg").write_text("BUG: an example\\n")
    """
    assert outcomes(source) == {"warn": "passed", "sample.py": "failed"}
