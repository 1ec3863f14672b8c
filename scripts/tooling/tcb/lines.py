# SPDX-License-Identifier: GPL-2.0
"""Count lines of code, without blank lines and comments."""

import re
import subprocess
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path

from tooling.host import Failure
from tooling.patches import part_of, patched_files, series
from tooling.tree import files_under

LANGUAGES = {
    "safe Rust": "rust/safefetch/*.rs",
    "FFI crate": "rust/ffi/*.rs",
    "C": "c-glue/*.[ch]",
    "kernel edits": "c-glue/patches/*.patch",
}
TEST_OPTIONS = {"TEST", "KUNIT_TEST", "PROFILE", "ABLATIONS", "LIST_CAPACITY"}
STRING_OR_COMMENT = re.compile(r"""('\\?.'|"(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/""", re.S)


def without_comments(text: str) -> str:
    """Keep each line's number."""
    return STRING_OR_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)


def code_lines(text: str) -> int:
    return sum(1 for line in without_comments(text).splitlines() if line.strip())


def added_by(patch: str) -> str:
    """Return the added lines, without those that continue a comment."""
    added = re.findall(r"^\+(?!\+\+ )(.*)", patch, re.M)
    return "\n".join(line for line in added if not re.match(r"\s*/?\*(/|\s|$)", line))


def configured(path: Path, options: Mapping[str, bool]) -> str:
    """Return a C file without what its conditionals leave out."""
    flags = [f"-{'D' if on else 'U'}CONFIG_{name}" for name, on in options.items()]
    result = subprocess.run(["unifdef", "-x2", *flags, path], stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise Failure(f"unifdef failed on {path}")
    return result.stdout


def matches(name: Path, patterns: Iterable[str]) -> bool:
    return any(fnmatch(str(name), pattern) for pattern in patterns)


def sources(checkout: Path) -> list[Path]:
    """Return our files, with the selected line's patches only, relative to the checkout."""
    paths = (path for top in ("rust", "c-glue") for path in files_under(checkout / top))
    kept = [path for path in paths if path.suffix != ".patch"] + series(checkout)
    return [path.relative_to(checkout) for path in kept]


def patches(checkout: Path, files: Mapping[str, list[str]]) -> list[Path]:
    """Return the patches that are neither tests nor documentation."""
    return [p for p in series(checkout) if not matches(p.relative_to(checkout), files["tests"])]


def by_part(counted: Iterable[Path]) -> dict[str, tuple[int, int]]:
    """Return the lines that each part of the series adds, and how many files it edits."""
    parts: dict[str, list[Path]] = {}
    for patch in counted:
        parts.setdefault(part_of(patch), []).append(patch)
    return {
        part: (sum(code_lines(added_by(p.read_text())) for p in own), len(patched_files(own)))
        for part, own in parts.items()
    }


def misfiled(checkout: Path, files: Mapping[str, list[str]], read: Iterable[Path]) -> list[str]:
    """Return the patterns that match nothing, or match a file that production has read."""
    names = sources(checkout)
    return [
        pattern
        for patterns in files.values()
        for pattern in patterns
        if not any(matches(name, [pattern]) for name in names)
        or any(matches(name, [pattern]) for name in read)
    ]


def unprotected(checkout: Path) -> list[Path]:
    """Return the files with code that mentions the stack protector, as turning it off must."""
    texts = {}
    for name in [Path("Kbuild"), *sources(checkout)]:
        if name.stem == "Kbuild":
            texts[name] = re.sub(r"#.*", "", (checkout / name).read_text())
        elif name.suffix in (".c", ".h", ".patch"):
            text = (checkout / name).read_text()
            texts[name] = without_comments(added_by(text) if name.suffix == ".patch" else text)
    return [name for name, text in texts.items() if re.search(r"(?i)stack[-_]?protect", text)]


def count(
    checkout: Path, files: Mapping[str, list[str]], production: Collection[str]
) -> Counter[str]:
    """Return the lines by "part: language". production names the options that it sets."""
    names = re.findall(r"^config (\w+)", (checkout / "Kconfig").read_text(), re.M)
    least = {name: name in production for name in names}
    most = {name: name.removeprefix("SAFEFETCH_") not in TEST_OPTIONS for name in names}

    lines: Counter[str] = Counter()
    for name in sources(checkout):
        path = checkout / name
        language = next((each for each in LANGUAGES if matches(name, [LANGUAGES[each]])), None)
        if not language or matches(name, files["tests"] + files["host"]):
            continue
        if language == "C":
            kept, whole = (code_lines(configured(path, options)) for options in (least, most))
        else:
            text = path.read_text()
            kept = whole = code_lines(added_by(text) if path.suffix == ".patch" else text)
        if matches(name, files["optional"]):
            kept = 0
        lines[f"production: {language}"] += kept
        lines[f"optional: {language}"] += max(whole - kept, 0)
    return lines
