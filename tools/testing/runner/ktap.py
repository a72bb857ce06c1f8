# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Reads the results that KUnit leaves in debugfs."""

import re
from collections.abc import Iterator

from tally import Outcome, Result

# Suites are at the margin and cases one level in; a case's parameters are deeper.
SUITE_START = re.compile(r"    # Subtest: (\S+)")
SUITE_FAILED = re.compile(r"not ok \d+ ")
CASE = re.compile(r"    (ok|not ok) \d+ (\S+)( # SKIP.*)?")


def parse(text: str) -> Iterator[Result]:
    suite = ""
    log: list[str] = []
    a_case_failed = False
    for line in text.splitlines():
        if match := SUITE_START.match(line):
            suite, log, a_case_failed = match[1], [], False
        elif match := CASE.match(line):
            outcome: Outcome = "skipped" if match[3] else "passed"
            if match[1] == "not ok":
                outcome, a_case_failed = "failed", True
            yield Result(f"kunit/{suite}.{match[2]}", outcome, match[3] or "\n".join(log))
            log = []
        elif SUITE_FAILED.match(line) and not a_case_failed:
            yield Result(f"kunit/{suite}", "failed", "\n".join(log))
        elif not line.lstrip().startswith("ok "):
            log.append(line)
