# SPDX-License-Identifier: GPL-2.0
"""The edits to the kernel's own files: c-glue/patches/<common or line>/<part>/<name>.

A line's patch is the sum of the two files of that name, of which either may be missing.
The line's message, if it has one, replaces the common one.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from . import hunks, selection
from .host import Failure, say
from .hunks import Hunk

TOP = Path("c-glue/patches")
COMMON = "common"
# The first two are the least that must be merged.
PARTS = ("required", "opt-outs", "elision", "optional", "tests", "demo")
# Without a file's edits in these patches, a kernel is at worst slower.
DISPENSABLE = ("elision/*", "optional/*-pin-*", "tests/*")
# The body of a line's file that has no message of its own.
SEE_COMMON = "This adds to the patch of the same name in common/,\nwhich has the message."


def series(checkout: Path, line: str | None = None) -> list[Path]:
    """Return a line's files in the order of their numbers, each common one first."""
    tops = (checkout / TOP / name for name in (COMMON, line or selection.line()))
    return sorted((path for top in tops for path in top.rglob("*.patch")), key=lambda p: p.name)


def part_of(patch: Path) -> str:
    return patch.parent.name if patch.parent.name in PARTS else PARTS[0]


def patched_files(patches: Iterable[Path]) -> set[Path]:
    texts = (patch.read_text() for patch in patches)
    return {Path(name) for text in texts for name in re.findall(r"^\+\+\+ b/(\S+)", text, re.M)}


def lines_of(path: Path) -> list[str]:
    return path.read_text().split("\n") if path.exists() else []


@dataclass(frozen=True)
class Patch:
    # As in "required/0001-subject.patch".
    name: Path
    message: str
    hunks: Sequence[Hunk]

    def apply(self, directory: Path, dispensable: Sequence[str] = DISPENSABLE) -> None:
        """Edit each file wholly or not at all."""
        for path in sorted({hunk.path for hunk in self.hunks}):
            lines = lines_of(directory / path)
            places = [(hunk.place(lines), hunk) for hunk in self.hunks if hunk.path == path]
            if lost := [hunk.function or "its top" for place, hunk in places if place is None]:
                problem = f"{self.name.name} does not apply to {path}, in {', '.join(lost)}"
                if not any(map(self.name.match, dispensable)):
                    raise Failure(f"{problem}.\n{selection.KNOWN_RELEASES}")
                say(f"{problem}. That file's edits are left out, which costs no protection.")
                continue
            lines = lines or [""]
            for place, hunk in sorted(places, key=lambda pair: pair[0] or 0, reverse=True):
                lines[place : (place or 0) + len(hunk.side("-"))] = hunk.side("+")
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_text("\n".join(lines))

    def text(self) -> str:
        return f"Subject: {self.message}\n\n{hunks.as_diff(self.hunks)}"


def read(checkout: Path, line: str | None = None) -> list[Patch]:
    found = []
    for name, files in groupby(series(checkout, line), lambda path: Path(part_of(path), path.name)):
        texts = [path.read_text() for path in files]
        heads = (text.split("\ndiff --git ")[0].removeprefix("Subject: ") for text in texts)
        message = [head.strip() for head in heads if SEE_COMMON not in head][-1]
        found.append(Patch(name, message, [hunk for text in texts for hunk in hunks.parse(text)]))
    return found


def common_to(twins: Sequence[Patch], ours: Patch, sources: dict[Path, list[str]]) -> list[Hunk]:
    """Return the hunks that both twins have, if the context that they share still places ours."""
    common = []
    for own in ours.hunks:
        if all(twin.hunks.count(own) == 1 for twin in twins):
            first, second = (twin.hunks[twin.hunks.index(own)] for twin in twins)
            hunk = first.shared_with(second) if second.shared_with(first) else None
            if hunk and hunk.place(sources.get(own.path, [])) == own.index:
                common.append(hunk)
    return common


def write(checkout: Path, ours: Sequence[tuple[Patch, dict[Path, list[str]]]]) -> None:
    """Replace the selected line's patches, given with the files as each finds them."""
    lines = {line: {p.name: p for p in read(checkout, line)} for line in selection.LINES}
    lines[selection.line()] = {patch.name: patch for patch, _ in ours}
    files = {}
    for patch, sources in ours:
        twins = [each[patch.name] for each in lines.values() if patch.name in each]
        if len(twins) == len(lines) and (common := common_to(twins, patch, sources)):
            files[COMMON / patch.name] = replace(twins[0], hunks=common)
            for line, twin in zip(lines, twins, strict=True):
                own = replace(twin, hunks=[hunk for hunk in twin.hunks if hunk not in common])
                if twin.message != twins[0].message:
                    lines[line][patch.name] = own
                elif own.hunks:
                    subject = twin.message.split("\n")[0]
                    lines[line][patch.name] = replace(own, message=f"{subject}\n\n{SEE_COMMON}")
                else:
                    del lines[line][patch.name]
    files |= {line / name: patch for line in lines for name, patch in lines[line].items()}

    for path in list((checkout / TOP).rglob("*.patch")):
        path.unlink()
    for name, patch in files.items():
        (checkout / TOP / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / TOP / name).write_text(patch.text())
