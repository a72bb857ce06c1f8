# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Judges results against the goals, and lays them out as text or reStructuredText."""

from model import (
    KIB,
    SCTP,
    STOCK,
    TCP,
    TUNED,
    WEFT,
    Cheaper,
    Goal,
    Results,
    Row,
    Table,
    Within,
)

COLUMN_NAMES = {
    WEFT: "weft", STOCK: "stock siw", TUNED: "siw-gso-crc", TCP: "plain TCP", SCTP: "plain SCTP",
}
PEER_NAMES: dict[tuple[str, ...], str] = {
    (STOCK,): " stock", (TUNED,): " gso-crc", (TCP,): " TCP", (SCTP,): " SCTP",
}
RST_HEADER = """\
.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.
"""
STALL_MARK = "†"
STALL_NOTE = f"{STALL_MARK} The CPU also waited for a timer, and that time is in the figure."


def with_unit(value: float, units: tuple[str, ...]) -> str:
    for unit in units:
        if value < 999.5 or unit == units[-1]:
            break
        value /= 1000
    decimals = 2 if value < 9.995 else 1 if value < 99.95 else 0
    return f"{value:.{decimals}f} {unit}".strip()


def quantity(table: Table, row: Row, value: float) -> str:
    if row.figure == "bytes":
        return f"{value / KIB:.1f} KiB"
    if row.figure in ("cpus", "lead"):
        return f"{value:.2f}"
    return with_unit(value, ("ns", "µs", "ms", "s") if table.wall_clock else ("", "k", "M", "G"))


def lookup(results: Results, key: str, column: str) -> float | None:
    figure = results.get(key, {}).get(column)
    return None if figure is None or figure.error else figure.value


def judge(table: Table, row: Row, goal: Goal, results: Results) -> tuple[str, str, bool | None]:
    """Returns the ratio, the goal in words and whether it is met, as far as results tell."""
    key = table.key(row.title)
    ours = lookup(results, key, WEFT)
    if isinstance(goal, Cheaper):
        words = f"{goal.factor:.2g}x{PEER_NAMES.get(goal.than, '')}"
        peers = [cost for peer in goal.than if (cost := lookup(results, key, peer))]
        if ours and len(peers) == len(goal.than):
            return f"{min(peers) / ours:.2f}x", words, min(peers) / ours >= goal.factor
    elif isinstance(goal, Within):
        words = f"≤ {goal.factor - 1:+.0%}"
        if ours and (base := lookup(results, table.key(goal.of), WEFT)):
            return f"{ours / base - 1:+.0%}", words, ours / base <= goal.factor
    else:
        words = f"{'≤' if goal.at_most else '≥'} {quantity(table, row, goal.value)}"
        if ours:
            return "", words, ours <= goal.value if goal.at_most else ours >= goal.value
    return "", words, None


def verdict_cells(table: Table, row: Row, results: Results) -> list[str]:
    if not row.goals:
        peers = tuple(peer for peer in (STOCK, TUNED) if peer in row.columns)
        comparable = peers and row.figure != "cpus"
        return [judge(table, row, Cheaper(1, peers), results)[0] if comparable else "", "", ""]
    ratios, goals, met = zip(*(judge(table, row, goal, results) for goal in row.goals), strict=True)
    verdict = "NO" if False in met else "" if None in met else "yes"
    return [", ".join(filter(None, ratios)), ", ".join(goals), verdict]


def figure_cell(table: Table, row: Row, column: str, results: Results) -> str:
    figure = results[table.key(row.title)].get(column)
    if column not in row.columns:
        return "n/a"
    if figure is None:
        return ""
    if figure.error:
        return "failed"
    return quantity(table, row, figure.value) + STALL_MARK * figure.stalled


def grid(table: Table, results: Results) -> list[list[str]]:
    """Returns a heading and the rows that have results, or nothing if none has."""
    rows = [row for row in table.rows if table.key(row.title) in results]
    columns = [c for c in COLUMN_NAMES if any(c in results[table.key(row.title)] for row in rows)]
    unit = "Time" if table.wall_clock else "Instructions"
    heading = [f"{unit} per operation", *map(COLUMN_NAMES.__getitem__, columns)]
    body = [
        [row.title, *(figure_cell(table, row, column, results) for column in columns)]
        + verdict_cells(table, row, results)
        for row in rows
    ]
    return [[*heading, "Ratio", "Goal", "Met"], *body] if body else []


def aligned(cells: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join([title.ljust(first), *map(str.rjust, rest, widths)]).rstrip()
        for title, *rest in cells
    ]


def footnotes(lines: list[str]) -> list[str]:
    return ["", STALL_NOTE] if any(STALL_MARK in line for line in lines) else []


def as_text(table: Table, kernel: str, results: Results) -> str:
    if not (cells := grid(table, results)):
        return ""
    lines = [f"{table.title}, Linux {kernel} ({table.name})", *aligned(cells)]
    return "\n".join(["", *lines, *footnotes(lines), ""])


def as_rst(table: Table, kernel: str, results: Results) -> str:
    if not (cells := grid(table, results)):
        return ""
    lines = [f".. csv-table:: {table.title}, Linux {kernel}", "   :header-rows: 1", "   :delim: ;"]
    lines += ["", *(f"   {';'.join(row)}" for row in cells)]
    return "\n".join(["", *lines, *footnotes(lines), ""])
