# SPDX-License-Identifier: GPL-2.0
"""The limits in budget.toml."""

import tomllib
from pathlib import Path
from typing import Any

from tooling import selection
from tooling.host import rustc_release


def read_limits(release: str = "") -> dict[str, Any]:
    """Return those of the selected line, with this release of rustc or else the selected one."""
    budget = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    line = selection.line()
    release = release or rustc_release(selection.programs().get("RUSTC", "rustc"))
    of_compiler = budget["rustc"].get(release, {}).get(line, {})
    return dict(budget["limits"] | budget["line"].get(line, {}) | of_compiler)
