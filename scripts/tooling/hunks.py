# SPDX-License-Identifier: GPL-2.0
"""The hunks of a diff, and where each belongs in a file that has drifted.

patch(1) takes the nearest match, in any function. A hook there could still compile, so a hunk
goes only into the function that it was written for, and only if one place there fits.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby
from operator import and_, or_
from os.path import commonprefix
from pathlib import Path

# The name in the first line of a function, a structure or a long macro.
DEFINITION = re.compile(r"(?=#define .*\\$|\w.*[^;]$).*?([A-Z_\d]+\(\w+|\w+(?= ?[({]))")
HUNK = re.compile(r"^@@ -(\d+)\S* \+\S+ @@ ?(.*)\n((?:[ +-].*\n)*)", re.M)
INCLUDE = "#include <linux/"

Lines = tuple[str, ...]


def definitions(path: Path, lines: Sequence[str]) -> list[str]:
    """Name the definition that began last before each line, and before the end."""
    found = (DEFINITION.match(line) if path.suffix in (".c", ".h") else None for line in lines)
    return list(accumulate(found, lambda last, match: match[1] if match else last, initial=""))


def agreeing(ours: Sequence[str], theirs: Sequence[str]) -> Lines:
    return tuple(commonprefix([tuple(ours), tuple(theirs)]))


def tells(context: Lines) -> bool:
    """Braces and blank lines are found everywhere."""
    return any(map(str.isalpha, "".join(context)))


@dataclass(frozen=True)
class Hunk:
    """Two hunks are equal if they make one change to one function, whatever their contexts."""

    path: Path
    function: str
    # From the first changed line to the last, each with its sign.
    change: Lines
    # Both begin next to the change.
    above: Lines = field(compare=False)
    below: Lines = field(compare=False)
    # Where the change began in the file that it was made in. This plays no part in placing it.
    index: int = field(compare=False)

    def side(self, sign: str) -> list[str]:
        return [line[1:] for line in self.change if line[0] in (" ", sign)]

    def shared_with(self, other: "Hunk") -> "Hunk | None":
        """Keep the context that both have, unless too little is left to place the change."""
        above, below = agreeing(self.above, other.above), agreeing(self.below, other.below)
        kept = [tells(above) or above == self.above, tells(below) or below == self.below]
        enough = all if self.function and not self.side("-") else any
        return replace(self, above=above, below=below) if enough(kept) else None

    def place(self, lines: list[str]) -> int | None:
        """Find the one place with all of the context, or else with the lines next to the change.

        Lines that are replaced identify a place themselves, so they need only one whole side.
        """
        old, exact, near = self.side("-"), [], []
        for index, function in enumerate(definitions(self.path, lines)):
            if function != self.function or lines[index : (end := index + len(old))] != old:
                continue
            above = agreeing(self.above, lines[max(index - len(self.above), 0) : index][::-1])
            below = agreeing(self.below, lines[end : end + len(self.below)])
            whole = (above == self.above, below == self.below)
            telling = (tells(above), tells(below))
            if all(whole):
                exact.append(index)
            if all(map(or_, whole, telling)) or (old and any(map(and_, whole, telling))):
                near.append(index)
        places = exact or near
        if len(places) != 1 and all(line.startswith(f"+{INCLUDE}") for line in self.change):
            places = [index + 1 for index, line in enumerate(lines) if line.startswith(INCLUDE)][:1]
        return places[0] if len(places) == 1 else None

    def text(self) -> str:
        context = len(self.above) + len(self.below)
        old, new = (context + len(self.side(sign)) for sign in "-+")
        start = self.index - len(self.above) + 1
        heading = f"@@ -{start if old else 0},{old} +{start},{new} @@ {self.function}".rstrip()
        above, below = ([f" {line}" for line in side] for side in (self.above, self.below))
        return "\n".join([heading, *above[::-1], *self.change, *below, ""])


def parse(diff: str) -> Iterator[Hunk]:
    sections = re.split(r"^diff --git a/(\S+) .*\n", diff, flags=re.M)
    for name, section in zip(sections[1::2], sections[2::2], strict=True):
        for start, function, body in HUNK.findall(section):
            lines = body.split("\n")[:-1]
            changed = [number for number, line in enumerate(lines) if line[0] != " "]
            first, end = changed[0], changed[-1] + 1
            above, below = ([line[1:] for line in side] for side in (lines[:first], lines[end:]))
            change, index = tuple(lines[first:end]), max(int(start), 1) - 1 + first
            yield Hunk(Path(name), function, change, (*above[::-1],), (*below,), index)


def as_diff(hunks: Iterable[Hunk]) -> str:
    text = ""
    for path, group in groupby(sorted(hunks, key=lambda h: (h.path, h.index)), lambda h: h.path):
        body = "".join(hunk.text() for hunk in group)
        old = (
            "new file mode 100644\n--- /dev/null" if body.startswith("@@ -0,") else f"--- a/{path}"
        )
        text += f"diff --git a/{path} b/{path}\n{old}\n+++ b/{path}\n{body}"
    return text
