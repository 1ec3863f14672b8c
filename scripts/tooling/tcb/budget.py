# SPDX-License-Identifier: GPL-2.0
"""The limits in budget.toml."""

import tomllib
from pathlib import Path
from typing import Any

from tooling import selection


def read_limits() -> dict[str, Any]:
    """Return those of the selected line."""
    budget = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return dict(budget["limits"] | budget["line"].get(selection.line(), {}))
