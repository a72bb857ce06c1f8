# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs the kernel consumer of tools/testing/kverbs."""

from collections.abc import Sequence
from pathlib import Path

import rig

CONTROL = Path("/sys/kernel/debug/weft_kverbs")


def run(case: str, link: rig.Link, *numbers: int, wrapper: Sequence[str] = (),
        timeout: float = 100) -> str:
    """Returns the kernel's messages meanwhile. The link must be in the initial namespace."""
    if not CONTROL.exists():
        rig.sh(["modprobe", "weft_kverbs"])
    log = rig.KernelLog()
    words = " ".join([case, link.address, *map(str, numbers)])
    try:
        rig.sh([*wrapper, "sh", "-c", f"echo {words} >{CONTROL}"], timeout=timeout)
    except rig.CommandError as error:
        raise rig.CommandError(f"{error}{log.read()}") from None
    return log.read()
