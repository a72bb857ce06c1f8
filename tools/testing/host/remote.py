# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Two guests on one wire, which run the scripts that a test hands them through shared folders."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
LIFETIME_S = 850

SERVE = """
    until [[ -e {0}/stop ]]; do
        [[ -e {0}/script ]] || {{ sleep 0.2; continue; }}
        mv {0}/script /run/script
        bash -e -o pipefail /run/script &>/run/output
        status=$?
        cp /run/output {0}/output
        echo $status >{0}/status
    done
"""


class Remote:
    def __init__(self, folder: Path, vm: subprocess.Popen[bytes]) -> None:
        self.folder = folder
        self.vm = vm

    def sh(self, script: str) -> str:
        """Runs a script, which must succeed, and returns its output and errors."""
        status = self.folder / "status"
        status.write_text("")
        (self.folder / "draft").write_text(script)
        (self.folder / "draft").rename(self.folder / "script")
        while not status.read_text().endswith("\n"):
            assert self.vm.poll() is None, f"the guests ended during:\n{script}"
            time.sleep(0.1)
        output = (self.folder / "output").read_text(errors="replace")
        assert status.read_text() == "0\n", f"{script}\nfailed:\n{output}"
        return output


@contextmanager
def two_guests(kernel: str, *machine: str) -> Iterator[tuple[Remote, Remote]]:
    """Yields the first guest and its peer. A warning from either kernel fails the test."""
    with tempfile.TemporaryDirectory() as share:
        first, second = Path(share, "1"), Path(share, "2")
        first.mkdir()
        second.mkdir()
        options = ["--kernel", kernel, "--share", share, "--timeout", str(LIFETIME_S), *machine]
        commands = ["--peer", SERVE.format(second), "--", "bash", "-c", SERVE.format(first)]
        with subprocess.Popen([TOP / "scripts/vm", *options, *commands]) as vm:
            try:
                yield Remote(first, vm), Remote(second, vm)
            finally:
                (first / "stop").touch()
                (second / "stop").touch()
        assert vm.returncode == 0
