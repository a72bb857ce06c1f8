# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The manual's chart: a group of bars for each of a few rows, as SVG."""

from collections.abc import Iterator
from html import escape

from model import USUAL, Results, Row, Table
from report import COLUMN_NAMES, lookup, quantity
from tables import TABLES

CHARTED = (
    "verbs: Write 64 B",
    "verbs: Write 4 KiB",
    "verbs: Write 1 MiB, per MiB",
    "verbs: Send round trip 64 B",
    "verbs: Send round trip 64 KiB",
    "fio: NFS 4 KiB random read, depth 16",
    "fio: iSER 1 MiB read, depth 4",
    "fio: NVMe-oF 1 MiB write, depth 4",
)
COLOURS = dict(zip(USUAL, ("#0b62c4", "#c9772b", "#e8bd8d", "#9aa3ad"), strict=True))

WIDTH, TOP, LEFT = 800, 76, 250
BAR_LENGTH, BAR_HEIGHT = 480, 14
GROUP_HEIGHT = (len(USUAL) + 1) * BAR_HEIGHT


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" style="{style}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, column: str, label: str) -> str:
    size = f'width="{length:.0f}" height="{BAR_HEIGHT - 2}"'
    box = f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{COLOURS[column]}"/>'
    return box + text(x + length + 5, y + BAR_HEIGHT - 4, label)


def group(y: float, table: Table, row: Row, results: Results) -> Iterator[str]:
    """The dearest column's bar is of full length."""
    key = table.key(row.title)
    costs = {column: cost for column in USUAL if (cost := lookup(results, key, column))}
    yield text(LEFT - 10, y + 2 * BAR_HEIGHT + 3, row.title, "text-anchor:end")
    for column, cost in costs.items():
        length = BAR_LENGTH * cost / max(costs.values())
        top = y + USUAL.index(column) * BAR_HEIGHT
        yield bar(LEFT, top, length, column, quantity(table, row, cost))


def draw(kernel: str, results: Results) -> str:
    rows = {table.key(row.title): (table, row) for table in TABLES for row in table.rows}
    height = TOP + len(CHARTED) * GROUP_HEIGHT
    title = f"Instructions per operation, both ends, MTU 1500, Linux {kernel}: shorter is better"
    parts = [
        "<!-- SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 24, title, "text-anchor:middle;font-size:15px"),
    ]
    for number, column in enumerate(USUAL):
        parts.append(bar(LEFT + number * 120, 44, BAR_HEIGHT, column, COLUMN_NAMES[column]))
    for number, key in enumerate(CHARTED):
        parts += group(TOP + number * GROUP_HEIGHT, *rows[key], results)
    return "\n".join([*parts, "</svg>\n"])
