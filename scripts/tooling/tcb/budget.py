# SPDX-License-Identifier: GPL-2.0
"""The limits in budget.toml."""

import tomllib
from pathlib import Path
from typing import Any

from tooling import selection


def read_limits(rustc: str) -> dict[str, Any]:
    """Return those of the selected line, with this release of rustc."""
    budget = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    of_line = budget["line"].get(selection.line(), {})
    return dict(budget["limits"] | of_line | budget["rustc"].get(rustc, {}))
