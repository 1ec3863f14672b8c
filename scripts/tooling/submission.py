# SPDX-License-Identifier: GPL-2.0
"""The series for submission: the sources and the kernel edits, as plan.toml orders them."""

import re
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from . import patches, selection
from .host import CHECKOUT, Failure
from .patch_editor import BASE_TAG, PatchEditor
from .tree import OUR_DIR, copy_if_different, files_under, our_files

DATA = CHECKOUT / "scripts/tooling/series"
SELFTESTS = Path("tools/testing/selftests/safefetch")
MANUAL = Path("Documentation/security/safefetch")
# What each file says of one option.
OPTION_TEXT = {
    "Kconfig": r"^config {}\n(?:\t.*\n|\n)*",
    "Kbuild": r"^\w+-\$\(CONFIG_{}\) .*\n",
}

Table = dict[str, Any]


def read_plan() -> Table:
    return tomllib.loads((DATA / "plan.toml").read_text())


def share_out(
    paths: Iterable[Path], top: Path, patterns: Sequence[list[str]], left_out: list[str]
) -> dict[int, list[Path]]:
    """Give each path, as seen from top, to the step with the longest pattern that matches."""
    shares = defaultdict(list)
    for path in paths:
        name = str(path.relative_to(top))
        if any(fnmatch(name, pattern) for pattern in left_out):
            continue
        claims = [(len(p), n) for n, own in enumerate(patterns) for p in own if fnmatch(name, p)]
        if not claims:
            raise Failure(f"no step of plan.toml takes {path}")
        shares[max(claims)[1]].append(path)
    return shares


def without_options(path: Path, options: Iterable[str]) -> str:
    text = path.read_text()
    for option in options:
        text = re.sub(OPTION_TEXT[path.name].format(option), "", text, flags=re.MULTILINE)
    return text


def commit_all(editor: PatchEditor, plan: Table) -> int:
    """Return how many of the commits are the least that must be merged."""
    checkout, steps = editor.checkout, plan["least"] + plan["rest"]
    places = {source: place for place, source in our_files(checkout).items()}
    sources = share_out(places, checkout, [s.get("files", []) for s in steps], plan["left_out"])
    edits = {patch.name: patch for patch in patches.read(checkout)}
    patterns = [step.get("patches", []) for step in steps]
    names = share_out(edits, Path(), patterns, plan["left_out_patches"])

    least = 0
    for number, step in enumerate(steps):
        files = {places[source]: source for source in sources[number]}
        files |= {MANUAL / name: checkout / "docs" / name for name in step.get("manual", [])}
        for name in step.get("selftests", []):
            for path in files_under(checkout / "selftests" / name):
                files[SELFTESTS / path.relative_to(checkout / "selftests")] = path
        for place, source in files.items():
            copy_if_different(source, editor.repository / place)

        # No commit may offer an option whose code comes later.
        later = [option for each in steps[number + 1 :] for option in each.get("options", [])]
        for name in OPTION_TEXT:
            if (target := editor.repository / OUR_DIR / name).exists():
                target.write_text(without_options(checkout / name, later))

        if "message" in step:
            editor.commit(step["message"])
        for path in names[number]:
            edits[path].apply(editor.repository)
            editor.commit(edits[path].message)
        if number < len(plan["least"]):
            least = int(editor.git("rev-list", "--count", f"{BASE_TAG}.."))
    return least


def export(editor: PatchEditor, plan: Table, least: int, directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    options = ["--cover-letter", "--zero-commit", "--no-signature", "-o", str(directory)]
    editor.git("format-patch", *options, BASE_TAG)
    # Under another suffix, it is not among the *.patch that "git am" is given.
    draft = directory / "0000-cover-letter.patch"
    cover = plan["cover"].format(line=selection.line(), least=least)
    letter = draft.read_text().replace("*** SUBJECT HERE ***", plan["subject"])
    draft.with_suffix(".txt").write_text(letter.replace("*** BLURB HERE ***\n", cover))
    draft.unlink()
