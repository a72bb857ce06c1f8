# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rules for the whole checkout."""

from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
GENERATED = {".git", "build", "__pycache__"}
# The user ABI's licence carries the kernel's exception for system calls.
LICENCES = ("GPL-2.0 OR BSD-2-Clause", "(GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause")


def source_files():
    for folder, subfolders, names in TOP.walk():
        subfolders[:] = set(subfolders) - GENERATED
        yield from (folder / name for name in names if name not in GENERATED)


def names_the_licence(path):
    head = path.read_text(errors="replace").splitlines()[:3]
    return any("SPDX-License-Identifier:" in line and name in line
               for line in head for name in LICENCES)


def test_every_file_names_the_licence():
    exempt = {".gitignore", "LICENSE", "README.md"}
    files = [path for path in source_files() if path.name not in exempt and path.stat().st_size]
    assert len(files) > 20
    assert [str(path) for path in files if not names_the_licence(path)] == []
