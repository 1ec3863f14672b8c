# SPDX-License-Identifier: GPL-2.0
"""Find each use of Rust's unsafe keyword, and the reason that it gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path

from .lines import matches, sources
from .source import without_comments

# The type of a function pointer, "unsafe fn(", allows nothing.
UNSAFE = re.compile(r'\bunsafe\b\s*+(?:extern\s*"C"\s*)?+(?!fn\()(fn|impl|trait)?')
HOME = Path("rust/ffi")
# These are in no kernel, and are the only files outside HOME that may use unsafe.
HOST_FILES = ("rust/*/tests/*", "rust/safefetch/benches/*", "rust/safefetch/fuzz/*")


@dataclass(frozen=True)
class Use:
    path: Path
    line: int
    kind: str
    reason: str

    def problem(self) -> str | None:
        if not self.path.is_relative_to(HOME):
            return f"is outside {HOME}"
        return None if self.reason else "gives no reason"


def reason_in(above: list[str], heading: str) -> str:
    """Return what follows the heading, in the comment that ends the given lines."""
    # rustfmt may have moved the block to the line after its "let".
    stripped = dropwhile(
        lambda line: re.fullmatch(r"let .* =", line), map(str.strip, reversed(above))
    )
    attached = list(takewhile(lambda line: line.startswith(("//", "#[")), stripped))
    comment = " ".join(line.lstrip("/") for line in reversed(attached) if line.startswith("//"))
    return " ".join(comment.partition(heading)[2].split())


def uses(checkout: Path) -> Iterator[Use]:
    for name in sources(checkout):
        if name.suffix != ".rs" or matches(name, HOST_FILES):
            continue
        text = (checkout / name).read_text()
        code = without_comments(text)
        for match in UNSAFE.finditer(code):
            number = code.count("\n", 0, match.start())
            kind = match[1] or "block"
            heading = "# Safety" if kind in ("fn", "trait") else "SAFETY:"
            reason = reason_in(text.splitlines()[:number], heading)
            yield Use(name, number + 1, kind, reason)
