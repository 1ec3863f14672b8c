# SPDX-License-Identifier: GPL-2.0
"""The series for submission: the sources, the kernel edits and the manual, as commits.

series/plan.toml describes the format of the files beside it, which give each series its steps.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from . import manual, patches, selection, stripping
from .host import CHECKOUT, Failure
from .patch_editor import PatchEditor
from .stripping import Texts
from .tree import files_under, our_files

DATA = CHECKOUT / "scripts/tooling/series"
SELFTESTS = Path("tools/testing/selftests/safefetch")
MAINTAINERS = Path("MAINTAINERS")

Table = dict[str, Any]


def read_plan() -> Table:
    plan = tomllib.loads((DATA / "plan.toml").read_text())
    texts = {name: (DATA / f"{name}.toml").read_text() for name in plan["order"]}
    return plan | {"series": {name: tomllib.loads(text) for name, text in texts.items()}}


def share_out(
    names: Iterable[Path], patterns: Sequence[list[str]], left_out: list[str]
) -> dict[int, list[Path]]:
    """Give each name to the step with the longest pattern that matches."""
    shares = defaultdict(list)
    for name in names:
        if any(fnmatch(str(name), pattern) for pattern in left_out):
            continue
        claims = [
            (len(p), n) for n, own in enumerate(patterns) for p in own if fnmatch(str(name), p)
        ]
        if not claims:
            raise Failure(f"no step in {DATA} takes {name}")
        shares[max(claims)[1]].append(name)
    return shares


def places_in_tree(checkout: Path) -> dict[Path, Path]:
    places = {source.relative_to(checkout): place for place, source in our_files(checkout).items()}
    for path in files_under(checkout / "selftests"):
        places[path.relative_to(checkout)] = SELFTESTS / path.relative_to(checkout / "selftests")
    return places


def step_back(texts: Texts, step: Table, own: Sequence[Path], places: dict[Path, Path]) -> Texts:
    """Return our files as a step finds them, given how it leaves them."""
    earlier = dict(texts)
    for name in own:
        stripping.remove(earlier, places[name])
    for name, edits in step.get("before", {}).items():
        place = places.get(Path(name))
        if not place or place not in earlier:
            raise Failure(f"a step in {DATA} edits {name}, which no step before it adds")
        for edit in edits:
            pattern, replacement = (edit, "") if isinstance(edit, str) else edit
            earlier[place], count = re.subn(pattern, replacement, earlier[place], flags=re.M | re.S)
            if not count:
                raise Failure(f"nothing in {name} matches {pattern}, which a step in {DATA} adds")
    options = step.get("options_in", {}) | {"*": step.get("options", [])}
    for place, text in earlier.items():
        for pattern, names in options.items():
            if fnmatch(str(place), pattern):
                text = stripping.without_options(place, text, names)
        earlier[place] = text if text == texts[place] else stripping.tidied(place, text)
    return earlier


def sources_after(checkout: Path, steps: Sequence[Table], left_out: list[str]) -> list[Texts]:
    """Return our files as each step leaves them. The last leaves those of the checkout."""
    places = places_in_tree(checkout)
    shares = share_out(places, [step.get("files", []) for step in steps], left_out)
    names = [name for share in shares.values() for name in share]
    line = selection.line()
    states = [{places[n]: stripping.for_line((checkout / n).read_text(), line) for n in names}]
    absent: list[str] = []
    for number in reversed(range(1, len(steps))):
        step = steps[number]
        # Code that either of two options needs goes only when both have.
        if "options" in step:
            absent = absent + step["options"]
            step = step | {"options": absent}
        states.insert(0, step_back(states[0], step, shares[number], places))
    return states


def with_entry(maintainers: str, entry: str) -> str:
    """The entries are sorted by title, after an introduction."""
    for title in re.finditer(r"(?<=\n\n)(.*)\n[A-Z]:\t", maintainers):
        if title[1].upper() > entry:
            return f"{maintainers[: title.start()]}{entry}\n{maintainers[title.start() :]}"
    raise Failure("MAINTAINERS has no place for our entry")


def kernel_files(checkout: Path) -> set[Path]:
    """Return the kernel's own files that the series edit."""
    return {*patches.patched_files(patches.series(checkout)), *manual.EDITED, MAINTAINERS}


def commit_all(editor: PatchEditor, plan: Table, pristine: Path) -> Iterator[str]:
    """Commit each series in turn, and then yield its name."""
    steps = [step for series in plan["series"].values() for step in series["step"]]
    states = sources_after(editor.checkout, steps, plan["left_out"])
    edits = {patch.name: patch for patch in patches.read(editor.checkout)}
    shares = share_out(edits, [step.get("patches", []) for step in steps], plan["left_out_patches"])

    number = 0
    for position, (name, series) in enumerate(plan["series"].items(), 1):
        documented = any("manual" in step for step in series["step"])
        pages = manual.render(pristine, plan["order"][:position]) if documented else {}
        for step in series["step"]:
            texts = states[number] | {
                page: text
                for page, text in pages.items()
                if any(fnmatch(str(page), pattern) for pattern in step.get("manual", []))
            }
            if "maintainers" in step:
                before = (editor.repository / MAINTAINERS).read_text()
                texts[MAINTAINERS] = with_entry(before, step["maintainers"])
            for place, text in texts.items():
                (editor.repository / place).parent.mkdir(parents=True, exist_ok=True)
                (editor.repository / place).write_text(text)

            if "message" in step:
                editor.commit(step["message"])
            for patch in shares[number]:
                edits[patch].apply(editor.repository)
                editor.commit(edits[patch].message)
            number += 1
        if late := [p for p, text in pages.items() if not holds(editor.repository / p, text)]:
            raise Failure(f"no step of {DATA / name}.toml takes {late[0]}")
        yield name


def holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_text() == text
