# SPDX-License-Identifier: GPL-2.0
"""Read files of harmless pairs. Each line is "FIRST -> SECOND: REASON"."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from tooling.host import Failure

from .pairs import Pair

FORM = "FIRST -> SECOND: REASON"
MAX_ERRORS = 10


@dataclass(frozen=True)
class Suppression:
    first: str
    second: str
    reason: str

    def matches(self, pair: Pair) -> bool:
        first, second = pair.first.function, pair.second.function
        return fnmatchcase(first, self.first) and fnmatchcase(second, self.second)


def decode(data: bytes) -> str:
    """Names are ASCII, so a wrong guess can spoil only the wording of a reason."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def parse_name(text: str, which: str) -> str:
    name = text.strip().removesuffix("()")
    if not name:
        raise ValueError(f"the {which} function is missing: write {FORM}")
    if "+0x" in name:
        raise ValueError(f"{name!r} has an offset: give the function's name alone")
    if "/" in name or name.endswith((".c", ".h")):
        raise ValueError(f"{name!r} names a file: give the function's name alone")
    if not re.fullmatch(r"[A-Za-z_*?]([\w.*?]|::)*", name, re.ASCII):
        raise ValueError(f"{name!r} is not the name of a function, or a pattern with * and ?")
    return name


def parse_line(line: str) -> Suppression:
    parts = re.split(r"->|\N{RIGHTWARDS ARROW}", line, maxsplit=1)
    if len(parts) != 2:
        raise ValueError(f"no '->' in {line[:60]!r}: write {FORM}, or start a comment with #")
    # The two colons of a path in Rust do not end it.
    second, *rest = re.split(r"(?!::[\w*?])(?<!:):", parts[1], maxsplit=1)
    first, reason = parse_name(parts[0], "first"), "".join(rest)
    if not reason.strip():
        raise ValueError(f"say why the pair is harmless, after a colon: write {FORM}")
    return Suppression(first, parse_name(second, "second"), " ".join(reason.split()))


def read(path: Path) -> list[Suppression]:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise Failure(f"cannot read the suppression file {path}: {error.strerror}") from None

    suppressions, errors = [], []
    for number, raw in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        try:
            suppressions.append(parse_line(line))
        except ValueError as error:
            errors.append(f"{path}:{number}: {error}")
    if len(errors) > MAX_ERRORS:
        errors[MAX_ERRORS:] = [f"and {len(errors) - MAX_ERRORS} more"]
    if errors:
        raise Failure("\n".join(["bad suppressions:", *errors]))
    return suppressions


def line_for(pair: Pair) -> str:
    """Return a line to paste. Code that has been unloaded has no name."""
    names = (site.function.replace("(unknown)", "*") for site in (pair.first, pair.second))
    first, second = (re.sub(r"[^\w.:*]", "?", name) for name in names)
    return f"{first} -> {second}: REASON"


def apply(suppressions: list[Suppression], pairs: Iterable[Pair]) -> None:
    """Give each pair the reason of the first suppression that matches it."""
    for pair in pairs:
        pair.reason = next((each.reason for each in suppressions if each.matches(pair)), None)
