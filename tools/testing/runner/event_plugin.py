# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A pytest plugin that runs only the chosen tests and tells the runner of each step.

The option --exchange names a folder. If `chosen` is there, it lists the tests to
run. Events are appended to `events`, a JSON object a line, so that they outlive
a guest that crashes.
"""

import json
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--exchange", type=Path, required=True)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Events(config.getoption("exchange")))


def describe(item: pytest.Item) -> dict[str, object]:
    kernels = item.get_closest_marker("kernels")
    timeout = item.get_closest_marker("timeout")
    memory = item.get_closest_marker("memory")
    return {
        "nodeid": item.nodeid,
        "kernels": kernels.args if kernels else ["6.12"],
        "marks": [mark.name for mark in item.iter_markers()],
        "vm_options": ["--memory", str(memory.args[0])] if memory else [],
        "timeout_s": float(timeout.args[0] if timeout else item.config.getini("timeout")),
    }


class Events:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.phases: list[pytest.TestReport] = []

    def send(self, kind: str, **fields: object) -> None:
        with (self.folder / "events").open("a") as events:
            events.write(json.dumps({"kind": kind, **fields}) + "\n")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.send("result", test=report.nodeid, outcome=report.outcome,
                      detail=report.longreprtext, seconds=0)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if (self.folder / "chosen").exists():
            chosen = set(json.loads((self.folder / "chosen").read_text()))
            items[:] = [item for item in items if item.nodeid in chosen]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if session.config.getoption("collectonly"):
            for item in session.items:
                self.send("found", test=describe(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        self.phases = []
        self.send("start", **describe(item))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.phases.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        outcome, details = "passed", []
        if failures := [phase for phase in self.phases if phase.failed]:
            outcome = "failed"
            details = [phase.longreprtext for phase in failures]
            details += [f"{title}:\n{text}" for title, text in self.phases[-1].sections]
        elif skip := next((phase for phase in self.phases if phase.skipped), None):
            outcome = "skipped"
            reason = skip.longrepr[2] if isinstance(skip.longrepr, tuple) else "expected to fail"
            details = [reason]
        figures = ", ".join(f"{name} {value}" for name, value in self.phases[-1].user_properties)
        self.send("result", test=nodeid, outcome=outcome, detail="\n".join(details),
                  figures=figures, seconds=sum(phase.duration for phase in self.phases))
