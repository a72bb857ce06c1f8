# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Keeps Documentation/conformance.rst, the tests and weft's Terminate codes in step."""

import ast
import re
from collections import defaultdict
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
DRIVER = TOP / "drivers/infiniband/hw/weft"
TABLES = {"MPA": 19, "V2": 12, "DDP": 15, "RDMAP": 19, "EXT": 12, "SEC": 8, "SCTP": 12, "PEER": 12}


def documented():
    """Maps each row of the manual to the tests that it lists."""
    text = (TOP / "Documentation/conformance.rst").read_text()
    entries = re.findall(r"^([A-Z0-9]+-\d+) \(.*\n((?:   .*\n|\n)+)", text, re.M)
    return {row: re.findall(r"- ``(\w+)``", body) for row, body in entries}


def named():
    """Maps each row to the tests that name it."""
    tests = defaultdict(set)
    for path in (TOP / "tools/testing").glob("*/test_*.py"):
        for function in ast.parse(path.read_text()).body:
            for decorator in getattr(function, "decorator_list", []):
                if re.match(r"(pytest\.mark\.)?rows\(", ast.unparse(decorator)):
                    for row in decorator.args:
                        tests[row.value].add(function.name)
    for path in (TOP / "kunit").glob("*.c"):
        for rows, case in re.findall(r"/\* Rows: (.*) \*/\nstatic void (\w+)", path.read_text()):
            for row in re.findall(r"[\w-]+", rows):
                tests[row].add(case)
    return tests


def test_manual_has_every_row():
    rows = {f"{table}-{n + 1}" for table, count in TABLES.items() for n in range(count)}
    assert rows - documented().keys() == set()
    assert named().keys() - documented().keys() == set()


def test_every_row_lists_tests_that_name_it():
    tests = named()
    for row, listed in documented().items():
        assert listed and set(listed) - tests[row] == set(), row


def terminate_codes():
    """Evaluates enum weft_terminate."""
    header = (TOP / "include/linux/weft/terminate.h").read_text()
    body = re.search(r"enum weft_terminate \{(.*?)\}", header, re.S)[1]
    codes, value = {}, -1
    for name, given in re.findall(r"(WEFT_TERM_\w+)(?: = (\w+))?,", body):
        value = value + 1 if not given else codes[given] if given in codes else int(given, 16)
        codes[name] = value
    return codes


def test_every_terminate_that_weft_can_send_is_expected_on_the_wire():
    # cause.c words every code, also those that only a peer sends.
    source = "".join(path.read_text() for path in DRIVER.rglob("*.c") if path.name != "cause.c")
    # Classes of codes, and two causes that are only reported locally.
    unsent = {"WEFT_TERM_OPERATION", "WEFT_TERM_MPA",
              "WEFT_TERM_CONNECTION_LOST", "WEFT_TERM_STARTUP_FRAME"}
    sent = {
        f"{code >> 12}/{code >> 8 & 15}/{code & 255:02X}"
        for name, code in terminate_codes().items()
        if name not in unsent and re.search(rf"\b{name}\b", source)
    }
    # In all files but the one about received Terminates, a code is one that weft must send.
    files = set((TOP / "tools/testing/guest").glob("test_wire_*.py"))
    files.remove(TOP / "tools/testing/guest/test_wire_terminate.py")
    expected = {code for path in files for code in re.findall(r'"(\d/\d/\w\w)"', path.read_text())}
    assert len(sent) > 20 and sent - expected == set()
