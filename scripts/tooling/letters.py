# SPDX-License-Identifier: GPL-2.0
"""Write a series' commits as mails, with a cover letter, and judge their form."""

import re
import subprocess
import textwrap
from pathlib import Path

from . import selection
from .host import CHECKOUT, Failure
from .patch_editor import PatchEditor
from .patches import patched_files
from .submission import Table
from .tcb.budget import read_limits

# The files of the first series are numbered from 0000, those of the next from 0100, and so on.
SPACING = 100
MOST_LINES = 1200
# What a patch of tests may touch. It brings their option and their objects too.
TESTS = re.compile(r"^tools/testing/|/kunit-tests/|/Kconfig$|/Kbuild$")
# The published benchmarks of each line, and their compiler.
RESULTS = {"6.12": ("bench/results", "clang"), "7.3": ("bench/results-7.3-gcc", "GCC")}
# The release whose limits a cover letter gives. Of those that have any, its frames are deepest.
RUSTC = "1.85"


def figures() -> dict[str, object]:
    """Return what a cover letter may name in braces."""
    line = selection.line()
    results, compiler = RESULTS[line]
    readme = (CHECKOUT / "README.md").read_text()
    if not (cost := re.search(rf"writes {results} from here\. -->(.*?)<!--", readme, re.S)):
        raise Failure(f"README.md has no headline from {results}")
    limits = read_limits(RUSTC)
    rows = [
        f"  {name:30}{limit['least']:7,}{limit['whole']:13,}"
        for name, limit in limits.items()
        if name not in ("FFI symbols", "unsafe blocks")
    ]
    return {
        "line": line,
        "compiler": compiler,
        "cost": textwrap.fill(cost[1].strip(), 72, initial_indent="  ", subsequent_indent="  "),
        "trusted": "\n".join([f"{'no option':>39}{'all options':>13}", *rows]),
        "rustc": RUSTC,
        "unsafe": limits["unsafe blocks"],
    }


def write(editor: PatchEditor, since: str, series: Table, position: int, to: Path) -> list[Path]:
    """Write the commits after since, as the series at this position. Return the patches."""
    options = ["--cover-letter", "--zero-commit", "--no-signature", "--no-renames", "-o", ".git"]
    drafts = [
        editor.repository / name for name in editor.git("format-patch", *options, since).split()
    ]
    if len(drafts) > SPACING:
        raise Failure(f"a series may have only {SPACING - 1} patches")
    mails = [to / f"{position * SPACING + n:04}{d.name[4:]}" for n, d in enumerate(drafts)]
    for draft, mail in zip(drafts[1:], mails[1:], strict=True):
        mail.write_bytes(draft.read_bytes())

    letter = drafts[0].read_text().replace("*** SUBJECT HERE ***", series["subject"])
    letter = letter.replace("*** BLURB HERE ***\n", series["cover"].format(**figures()))
    # Under another suffix, it is not among the *.patch that "git am" is given.
    mails[0].with_suffix(".txt").write_text(letter)
    return mails[1:]


def review(patch: Path, pristine: Path) -> tuple[list[str], list[str]]:
    """Return a patch's errors, and each of checkpatch's warnings. The sender signs it off."""
    command = ["scripts/checkpatch.pl", "--terse", "--show-types", "--no-signoff", str(patch)]
    result = subprocess.run(command, cwd=pristine, stdout=subprocess.PIPE, text=True)
    lines = result.stdout.replace(f"{patch}:", "line ").splitlines()
    errors = [line for line in lines if " ERROR:" in line]
    if result.returncode and not any(line.startswith("total: ") for line in lines):
        errors.append("checkpatch did not finish")
    length = patch.read_text().count("\n")
    if length > MOST_LINES and not all(TESTS.search(str(p)) for p in patched_files([patch])):
        errors.append(f"{length} lines are more than {MOST_LINES}: split its step")
    return errors, [line for line in lines if " WARNING:" in line]
