# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Times weft, stock siw, siw with GSO and CRC, and plain TCP side by side, in guests.

Each figure is also saved in build/bench/KERNEL.json, in place of that cell's last one.
The status is 1 if a measurement failed; a missed goal only shows in the table.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import chart
import host_tcp
import report
from model import COLUMNS, TCP, Figure, Results, Table
from tables import TABLES

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[2]
SAVED = TOP / "build/bench"
MANUAL = TOP / "Documentation/performance"
KERNELS = ("6.12", "7.3")


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{unknown.pop()} is not one of {', '.join(choices)}")
        return text.split(",")

    return parse


def parse_arguments() -> argparse.Namespace:
    names = [table.name for table in TABLES]
    parser = argparse.ArgumentParser(prog="tools/testing/bench/run", description=__doc__)
    add = parser.add_argument
    add("-k", "--kernel", choices=KERNELS, default=KERNELS[0])
    add("-t", "--tables", type=some_of(names), default=names, metavar="A,B", help=", ".join(names))
    add("-c", "--columns", type=some_of(COLUMNS), default=COLUMNS, metavar="A,B",
        help=", ".join(COLUMNS))
    add("-r", "--rows", default="", metavar="REGEX", help="matched against 'table: row'")
    add("-s", "--saved", action="store_true", help="fill the other columns with saved figures")
    add("-p", "--profile", action="store_true", help="print each cell's cost by symbol")
    add("--timeout", type=int, default=1200, metavar="SECONDS", help="for a guest (default: 1200)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--show", action="store_true", help="only print the saved figures")
    add("--manual", action="store_true", help="only write them into Documentation/performance")
    options = parser.parse_args()
    try:
        options.rows = re.compile(options.rows, re.IGNORECASE)
    except re.error as error:
        parser.error(f"--rows: {error}")
    return options


def load(kernel: str) -> Results:
    file = SAVED / f"{kernel}.json"
    rows = json.loads(file.read_text()) if file.exists() else {}
    return {key: {c: Figure(**figure) for c, figure in row.items()} for key, row in rows.items()}


def merged(old: Results, new: Results) -> Results:
    return {key: old.get(key, {}) | new.get(key, {}) for key in old | new}


def save(kernel: str, results: Results) -> None:
    SAVED.mkdir(parents=True, exist_ok=True)
    text = json.dumps(merged(load(kernel), results), default=asdict, indent=1)
    (SAVED / f"{kernel}.json").write_text(text + "\n")


def chosen_cells(tables: list[Table], options: argparse.Namespace) -> list[tuple[str, str]]:
    return [
        (table.key(row.title), column)
        for table in tables
        for row in table.rows
        for column in row.columns
        if column in options.columns and options.rows.search(table.key(row.title))
    ]


def measure(
    cells: list[tuple[str, str]], machine: Sequence[str], options: argparse.Namespace
) -> tuple[Results, bool]:
    """Boots one guest. Returns what it measured, and whether all went well."""
    command = [str(TOP / "scripts/vm"), "--kernel", options.kernel, "--memory", "3072"]
    command += ["--timeout", str(options.timeout), *machine, "--"]
    command += ["env", f"PYTHONPATH={HERE.parent / 'guest'}", "python3", str(HERE / "guest.py")]
    command += [json.dumps({"cells": cells, "profile": options.profile})]
    results: Results = {}
    failed = False
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as guest:
        assert guest.stdout
        for number, cell in enumerate(map(json.loads, guest.stdout), 1):
            figure = Figure(**cell["figure"])
            results.setdefault(cell["key"], {})[cell["column"]] = figure
            name = f"{cell['key']} ({cell['column']})"
            if figure.error:
                failed = True
                print(f"\n{name} failed: {figure.error.strip()}", file=sys.stderr)
            if cell["profile"]:
                print(f"\n{name}: {cell['profile']}", end="", flush=True)
            elif sys.stderr.isatty():
                print(f"{number}/{len(cells)} {name}"[:79], end="\033[K\r", file=sys.stderr)
    if sys.stderr.isatty():
        print(end="\033[K", file=sys.stderr, flush=True)
    return results, not failed and not guest.returncode


def run_tables(tables: list[Table], machine: Sequence[str], options: argparse.Namespace) -> bool:
    if not (cells := chosen_cells(tables, options)):
        return True
    shown: Results = {}
    success = True
    if options.show or options.saved:
        shown = {key: row for key, row in load(options.kernel).items() if key in dict(cells)}
    if not options.show:
        # Should the guest fail, an old figure must not pass for the new one.
        for key, column in cells:
            shown.get(key, {}).pop(column, None)
        on_host = [cell for cell in cells if "--pci" in machine and cell[1] == TCP]
        results, success = measure([c for c in cells if c not in on_host], machine, options)
        results = merged(results, host_tcp.measure([key for key, _ in on_host]))
        save(options.kernel, results)
        shown = merged(shown, results)
    for table in tables:
        print(report.as_text(table, options.kernel, shown), end="", flush=True)
    return success


def write_manual(tables: list[Table]) -> None:
    saved = {kernel: load(kernel) for kernel in KERNELS}
    whole = len(tables) == len(TABLES)
    files = {"chart.svg": chart.draw(KERNELS[0], saved[KERNELS[0]])} if whole else {}
    for table in tables:
        parts = [report.as_rst(table, kernel, saved[kernel]) for kernel in KERNELS]
        if not any(parts):
            sys.exit(f"Nothing is saved for the table {table.name}: run the benchmark first.")
        files[f"{table.name}.inc"] = "".join([report.RST_HEADER, *parts])
    MANUAL.mkdir(exist_ok=True)
    for name, text in files.items():
        (MANUAL / name).write_text(text)


def main() -> int:
    options = parse_arguments()
    tables = [table for table in TABLES if table.name in options.tables]
    if options.manual:
        write_manual(tables)
        return 0
    if not chosen_cells(tables, options):
        sys.exit("No cell matches those tables, rows and columns.")
    successes = [
        run_tables([table for table in tables if table.machine == machine], machine, options)
        for machine in dict.fromkeys(table.machine for table in tables)
    ]
    return 0 if all(successes) else 1


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    sys.exit(main())
