# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A profile by symbol of the timed part of one job, made with perf in a guest."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence

from jobs import TIMEOUT_S, Outcome
from model import Figure
from rig import sh

# A prime, so that the samples do not keep step with a loop.
PERIOD_NS = 10007
SYMBOLS = 50


def count_samples(data: str, span: tuple[int, int]) -> Counter[tuple[str, str]]:
    """Returns the samples by file and symbol."""
    window = ",".join(f"{time_ns / 1e9:.6f}" for time_ns in span)
    report = f"perf report -q -i {data} --time {window} -F sample,dso,sym -s dso,sym -t ';'"
    output = sh(f"{report} 2>/dev/null", timeout=TIMEOUT_S)
    # perf does not find the guest's modules, and takes their symbols for the kernel's.
    modules = dict(line.split()[2:] for line in sh("grep -F [ /proc/kallsyms").splitlines())

    counts: Counter[tuple[str, str]] = Counter()
    for count, file, symbol in re.findall(r"(\d+) *;(\S+) *;\[.\] (\S+)", output):
        if file == "[kernel.kallsyms]":
            file = modules.get(symbol, "kernel")
        counts[file, symbol] += int(count)
    return counts


def layout(counts: Counter[tuple[str, str]], cost: float) -> str:
    def line(count: int, *names: str) -> str:
        share = count / counts.total()
        return f"{share:7.1%} {share * cost:11,.0f}  " + " ".join(f"{n:20}" for n in names).rstrip()

    files = Counter(file for file, _ in counts.elements())
    lines = [f"{counts.total():,} samples"]
    lines += [line(count, file) for file, count in files.most_common()] + [""]
    lines += [line(count, *names) for names, count in counts.most_common(SYMBOLS)] + [""]
    return "\n".join(lines)


def profile(run: Callable[[Sequence[str]], Outcome], name: str, figure: Figure) -> str:
    """Shares out a figure that was measured without perf, whose interrupts are not free."""
    record = f"perf record -q -a -B -N -k monotonic -e cpu-clock -c {PERIOD_NS} -m 2048"
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/data"
        spans = run([*record.split(), "-o", data, "--"]).spans
        if name not in spans:
            return "this row has no profile\n"
        return layout(count_samples(data, spans[name]), figure.value)
