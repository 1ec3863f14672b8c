# SPDX-License-Identifier: GPL-2.0
"""Find the warnings in a build log that our code caused."""

import re
from collections.abc import Collection
from pathlib import Path

# clang, objtool and rustc, each with the file that it blames, and kallsyms, which blames none.
WARNINGS = (
    r"^(?P<file>[^\s:]+):\d+:\d+: warning: .*(?:\n(?: .*|\S+: note: .*))*",
    r"^(?P<file>[^\s:]+): warning: objtool: .*",
    r"^warning.*\n *--> (?P<file>[^\s:]+):.*",
    r"^Symbol \S+ too long for (?P<file>kallsyms).*",
)


def our_warnings(log: str, tree: Path, patched: Collection[Path]) -> dict[Path, str]:
    """Map each file blamed to a warning that names SafeFetch or is in a patched file."""
    suspects = {*patched, *(path.with_suffix(".o") for path in patched if path.suffix == ".c")}
    # The tree's own path has "safefetch" in it.
    log = log.replace(f"{tree}/", "")
    return {
        Path(match["file"]): match[0]
        for pattern in WARNINGS
        for match in re.finditer(pattern, log, re.MULTILINE)
        if "safefetch" in match[0] or Path(match["file"]) in suspects
    }
