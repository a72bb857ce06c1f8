# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Counts results, from any thread, and prints a line for each."""

import textwrap
import threading
from collections import Counter
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]
LABELS = {"passed": "ok", "failed": "FAIL", "skipped": "skip"}
LONG_LOG = 100
FAILURES_RECALLED = 3
LINES_RECALLED = 40


@dataclass
class Result:
    name: str
    outcome: Outcome
    detail: str = ""  # why it failed or was skipped
    seconds: float = 0
    figures: str = ""  # what it measured


def quoted(detail: str) -> str:
    return textwrap.indent(detail.rstrip(), "     | ", lambda _: True)


class Tally:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: list[Result] = []

    def add(self, result: Result) -> None:
        line = f"{LABELS[result.outcome]:4} {result.name}"
        if result.seconds >= 1:
            line += f"  {result.seconds:.0f} s"
        if result.figures:
            line += f"\n     {result.figures}"
        if result.outcome != "passed" and result.detail:
            line += "\n" + quoted(result.detail)
        with self._lock:
            self._results.append(result)
            print(line, flush=True)

    def close(self) -> bool:
        """Prints the summary. Returns whether something passed and nothing failed."""
        counts = Counter(result.outcome for result in self._results)
        print()
        failures = [result for result in self._results if result.outcome == "failed"]
        for number, result in enumerate(failures):
            print("failed:", result.name)
            # The end of a long log may be all that anyone sees of it.
            if number < FAILURES_RECALLED and len(self._results) > LONG_LOG:
                print(quoted("\n".join(result.detail.splitlines()[-LINES_RECALLED:])))
        if not self._results:
            print("No test has such a name.")
        skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
        print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
        return counts["passed"] > 0 and not counts["failed"]
