# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Counts results, from any thread, and prints a line for each."""

import textwrap
import threading
from collections import Counter
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]
LABELS = {"passed": "ok", "failed": "FAIL", "skipped": "skip"}


@dataclass
class Result:
    name: str
    outcome: Outcome
    detail: str = ""  # why it failed or was skipped
    seconds: float = 0
    figures: str = ""  # what it measured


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
            line += "\n" + textwrap.indent(result.detail.rstrip(), "     | ", lambda _: True)
        with self._lock:
            self._results.append(result)
            print(line, flush=True)

    def close(self) -> bool:
        """Prints the summary. Returns whether something passed and nothing failed."""
        counts = Counter(result.outcome for result in self._results)
        print()
        for result in self._results:
            if result.outcome == "failed":
                print("failed:", result.name)
        if not self._results:
            print("No test has such a name.")
        skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
        print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
        return counts["passed"] > 0 and not counts["failed"]
