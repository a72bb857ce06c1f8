# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The commands of Documentation/install.rst, a name for each block."""

import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).resolve().parents[3] / "Documentation/install.rst"

# A block that is added to the page fails here, until it has a name and a test that runs it.
(
    BUILD_PACKAGES, INSTALL_PACKAGES, INSTALL_CHECKOUT,
    ENABLE, INSTALL_UTILITIES, CHECK, CONFIGURE,
    INSTALL_MOKUTIL, ENROL_DKMS_KEY, ENROL_OWN_KEY, SIGN_BY_HAND,
    RUN_KUNIT, DISABLE, PURGE, UNINSTALL,
) = (
    textwrap.dedent(block)
    for block in re.findall(r"code-block:: sh\n\n((?:   .*\n)+)", PAGE.read_text())
)
