# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A profile by symbol of the timed part of one job, made with perf in a guest."""

import tempfile
from collections.abc import Callable, Sequence

from jobs import TIMEOUT_S, Outcome
from model import Figure
from rig import sh

# A prime, so that the samples do not keep step with a loop.
PERIOD_NS = 20011
SYMBOLS = 50


def profile(run: Callable[[Sequence[str]], Outcome], name: str, figure: Figure) -> str:
    """Shares out a figure that was measured without perf, whose interrupts are not free."""
    with tempfile.TemporaryDirectory() as folder:
        record = f"perf record -q -a -B -N -k monotonic -e cpu-clock -c {PERIOD_NS} -m 2048"
        spans = run([*record.split(), "-o", f"{folder}/data", "--"]).spans
        if name not in spans:
            return "This row has no profile.\n"
        window = ",".join(f"{time_ns / 1e9:.6f}" for time_ns in spans[name])
        report = f"perf report -q -i {folder}/data --time {window} -F sample,dso,sym -s dso,sym"
        output = sh(f"{report} -t ';' 2>/dev/null", timeout=TIMEOUT_S)

    rows = [[part.strip() for part in line.split(";")] for line in output.splitlines()]
    counts = sorted(((int(row[0]), row[1], row[2]) for row in rows if len(row) == 3), reverse=True)
    by_file: dict[str, int] = {}
    for count, file, _ in counts:
        by_file[file] = by_file.get(file, 0) + count
    total = sum(by_file.values())

    def line(count: int, file: str, symbol: str = "") -> str:
        return f"{count / total:7.1%} {count / total * figure.value:11,.0f}  {file:22} {symbol}"

    files = sorted(((count, file) for file, count in by_file.items()), reverse=True)
    lines = [f"{total:,} samples", *(line(*entry) for entry in files), ""]
    return "\n".join([*lines, *(line(*entry) for entry in counts[:SYMBOLS]), ""])
