# SPDX-License-Identifier: GPL-2.0
"""Changes to a copy of the source."""

from dataclasses import dataclass
from pathlib import Path


class Stale(Exception):
    """The source no longer has the text that an edit names."""


@dataclass(frozen=True)
class Edit:
    """Replaces the first `old` that comes at or after `within`."""

    path: str
    old: str
    new: str
    within: str = ""

    def apply(self, top: Path) -> None:
        text = (top / self.path).read_text()
        try:
            start = text.index(self.old, text.index(self.within))
        except ValueError:
            raise Stale(f"{self.path} has no {self.old!r} after {self.within!r}") from None
        (top / self.path).write_text(text[:start] + self.new + text[start + len(self.old) :])
