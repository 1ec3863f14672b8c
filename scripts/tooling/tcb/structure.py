# SPDX-License-Identifier: GPL-2.0
"""The rules that the sources keep. Each function yields the places that break its rule."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from . import imports
from .lines import sources
from .source import added_by, code_lines, item_end, without_comments, without_literals
from .unsafety import UNSAFE

CORE, FFI = Path("rust/safefetch/src"), Path("rust/ffi")
LONGEST_FUNCTION = 60
# What bindgen writes keeps the names of C, and has no documentation.
BINDINGS_LINTS = {"missing_docs", "non_camel_case_types", "non_upper_case_globals"}
WITHOUT_OPTIONS = ("cache/walk.rs", "region/**/*.rs", "index/**/*.rs")
CHECK_MODULE = '#[cfg(feature = "testing")]\nmod check;'


def crate(checkout: Path, top: Path) -> dict[Path, str]:
    """Return the code of each file, under every cfg and without comments or literals."""
    names = (name for name in sources(checkout) if name.suffix == ".rs")
    return {
        name: without_literals((checkout / name).read_text())
        for name in names
        if name.is_relative_to(top) and not name.is_relative_to(top / "tests")
    }


def import_cycles(checkout: Path) -> Iterator[str]:
    for top in (CORE, FFI):
        yield from imports.faults(top, crate(checkout, top))


def long_functions(checkout: Path) -> Iterator[str]:
    """A function's lines are its lines of code from "fn" to its closing brace."""
    for name, code in (crate(checkout, CORE) | crate(checkout, FFI)).items():
        lines = code.split("\n")
        for start, line in enumerate(lines):
            if match := re.search(r"\bfn (\$?\w+)[(<]", line):
                length = code_lines("\n".join(lines[start : item_end(name, lines, start)]))
                if length > LONGEST_FUNCTION:
                    yield f"{match[1]} in {name}, with {length}"


def allowed_lints(checkout: Path) -> Iterator[str]:
    for name, code in (crate(checkout, CORE) | crate(checkout, FFI)).items():
        lints = " ".join(re.findall(r"[\[,]\s*(?:allow|expect)\(([^)]*)", code))
        for lint in re.findall(r"[\w:]+", lints):
            if name != FFI / "bindings.rs" or lint not in BINDINGS_LINTS:
                yield f"{lint} in {name}"


def unsafe_beside_core(checkout: Path) -> Iterator[str]:
    """The block that export! expands to is written in the file of the macro, and counts there."""
    for name, code in crate(checkout, FFI).items():
        has_block = any(not match[1] for match in UNSAFE.finditer(code))
        if has_block and re.search(r"(?<!\.)\bsafefetch\b", code):
            yield str(name)


def options_in_the_walk(checkout: Path) -> Iterator[str]:
    for pattern in WITHOUT_OPTIONS:
        paths = sorted((checkout / CORE).glob(pattern))
        if not paths:
            yield f"{CORE / pattern}, which does not exist"
        for path in paths:
            if re.search(r"\bcfg", without_comments(path.read_text()).replace(CHECK_MODULE, "")):
                yield str(path.relative_to(checkout))


def mismatched_parameters(checkout: Path) -> Iterator[str]:
    """C and the core match them by position. This yields the first pair that differs."""
    header = without_comments((checkout / "c-glue/params.h").read_text())
    listed = re.findall(r"\bSAFEFETCH_PARAM\((\w+),", header)
    enum = crate(checkout, CORE)[CORE / "config.rs"].partition("enum Param {")[2].partition("}")[0]
    variants = [re.sub(r"\B([A-Z])", r"_\1", name).lower() for name in re.findall(r"\w+", enum)]
    if not listed:
        yield "c-glue/params.h, which lists none"
    for in_c, in_rust in zip_longest(listed, variants, fillvalue="nothing"):
        if in_c != in_rust:
            yield f"{in_c} in C, where the core has {in_rust}"
            return


def unprotected(checkout: Path) -> Iterator[str]:
    """Code that turns off the stack protector must mention it."""
    for name in [Path("Kbuild"), *sources(checkout)]:
        if name.stem == "Kbuild":
            code = re.sub(r"#.*", "", (checkout / name).read_text())
        elif name.suffix in (".c", ".h", ".patch"):
            text = (checkout / name).read_text()
            code = without_comments(added_by(text) if name.suffix == ".patch" else text)
        else:
            continue
        if re.search(r"(?i)stack[-_]?protect", code):
            yield str(name)


RULES = {
    "the imports of each crate run in one direction": import_cycles,
    f"no function has over {LONGEST_FUNCTION} lines": long_functions,
    "no lint is allowed, but for the style of the bindings": allowed_lints,
    "no file with an unsafe block names the core": unsafe_beside_core,
    "the walk, the region and the index name no option": options_in_the_walk,
    "C and the core list the same parameters in the same order": mismatched_parameters,
    "nothing turns off the stack protector": unprotected,
}
