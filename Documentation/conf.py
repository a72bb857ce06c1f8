# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Sphinx settings for the manual: sphinx-build Documentation build/manual."""

project = "weft"
exclude_patterns = ["performance/*"]
highlight_language = "sh"
