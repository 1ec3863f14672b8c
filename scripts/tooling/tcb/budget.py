# SPDX-License-Identifier: GPL-2.0
"""The limits in budget.toml."""

import tomllib
from pathlib import Path
from typing import Any

from tooling import selection
from tooling.host import rustc_release


def read_limits() -> dict[str, Any]:
    """Return those of the selected line and compiler."""
    budget = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    of_line = budget["line"].get(selection.line(), {})
    return dict(budget["limits"] | of_line | budget["rustc"].get(rustc_release(), {}))
