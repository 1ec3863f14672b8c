# SPDX-License-Identifier: GPL-2.0
"""Count a build's lines of code, without blank lines and comments."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path

from tooling.host import Failure
from tooling.patches import part_of, patched_files, series
from tooling.tree import files_under

from .source import added_by, code_lines, configured_c, configured_rust

CORE, EDITS, TRUSTED = "safe core", "kernel edits", "trusted for memory safety"
LAYERS = {"FFI crate": "rust/ffi/*.rs", "C": "c-glue/*.[ch]", CORE: "rust/safefetch/src/*.rs"}
# The patch for elision need not be merged, but no option turns it off.
LEAST_PARTS = ("required", "opt-outs", "elision")
ALL_PARTS = (*LEAST_PARTS, "optional")


def matches(name: Path, patterns: Iterable[str]) -> bool:
    return any(fnmatch(str(name), pattern) for pattern in patterns)


def sources(checkout: Path) -> list[Path]:
    """Return our files, with the selected line's patches only, relative to the checkout."""
    paths = (path for top in ("rust", "c-glue") for path in files_under(checkout / top))
    kept = [path for path in paths if path.suffix != ".patch"] + series(checkout)
    return [path.relative_to(checkout) for path in kept]


def our_options(checkout: Path) -> list[str]:
    """Return the options that CONFIG_SAFEFETCH offers, without their prefix CONFIG_."""
    return re.findall(r"^config (SAFEFETCH_\w+)", (checkout / "Kconfig").read_text(), re.M)


def patches(checkout: Path, parts: Collection[str]) -> list[Path]:
    return [patch for patch in series(checkout) if part_of(patch) in parts]


def by_part(checkout: Path) -> dict[str, tuple[int, int]]:
    """Return the lines that each part of the series adds, and how many files it edits."""
    parts = {part: patches(checkout, [part]) for part in ALL_PARTS}
    return {
        part: (sum(code_lines(added_by(p.read_text())) for p in own), len(patched_files(own)))
        for part, own in parts.items()
    }


def count(
    checkout: Path, read: Iterable[Path], conditions: Collection[str], parts: Collection[str]
) -> dict[str, int]:
    """Return the lines of each layer, in the files that were read and in the given parts.

    conditions are the options and features that are on, as a cfg spells them. A header that
    the patches include counts even if our own directory does not read it.
    """
    added = [added_by(patch.read_text()) for patch in patches(checkout, parts)]
    headers = re.findall(r"#include <(linux/safefetch\w*\.h)>", "\n".join(added))
    options = [f"CONFIG_{name}" for name in ("SAFEFETCH", *our_options(checkout))]

    lines = dict.fromkeys(LAYERS, 0)
    for name in {*read, *(Path("c-glue/include", header) for header in headers)}:
        layer = next((each for each in LAYERS if matches(name, [LAYERS[each]])), None)
        if not layer:
            raise Failure(f"the build reads {name}, which belongs to no layer")
        if layer == "C":
            lines[layer] += code_lines(configured_c(checkout / name, options, conditions))
        else:
            lines[layer] += code_lines(configured_rust(checkout / name, conditions))
    core = lines.pop(CORE)
    lines[EDITS] = sum(map(code_lines, added))
    return lines | {TRUSTED: sum(lines.values()), CORE: core}
