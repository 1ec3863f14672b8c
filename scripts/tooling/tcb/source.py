# SPDX-License-Identifier: GPL-2.0
"""Read C, patches and rustfmt-formatted Rust as text."""

import re
import subprocess
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from tooling.host import Failure

STRING_OR_COMMENT = re.compile(r"""('\\?.'|"(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/""", re.S)
# A comma in the generics or the bounds of one of these does not end it.
DECLARATION = re.compile(r"[\w() \"]*\b(fn|impl|trait|struct|enum|type)\b")
CONDITION = re.compile(r'\bCONFIG_\w+|feature = "[\w-]+"')


def without_comments(text: str) -> str:
    """Keep each line's number."""
    return STRING_OR_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)


def without_literals(text: str) -> str:
    """Drop the comments, and the contents of strings and characters."""
    return STRING_OR_COMMENT.sub(
        lambda match: '""' * bool(match[1]) + "\n" * match[0].count("\n"), text
    )


def code_lines(text: str) -> int:
    return sum(1 for line in without_comments(text).splitlines() if line.strip())


def added_by(patch: str) -> str:
    """Return the added lines, without those that continue a comment."""
    added = re.findall(r"^\+(?!\+\+ )(.*)", patch, re.M)
    return "\n".join(line for line in added if not re.match(r"\s*/?\*(/|\s|$)", line))


def item_end(path: Path, lines: Sequence[str], start: int) -> int:
    """Return the line after the item, statement, field or arm that begins at start.

    The lines must be without literals. Attributes may come first.
    """
    depth, first = 0, ""
    for number in range(start, len(lines)):
        line = lines[number].rstrip()
        # The last expression of a block has no terminator.
        if first and not depth and line.strip() == "}":
            return number
        if not first and not depth and not line.lstrip().startswith("#["):
            first = line
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if depth < 0:
            break
        following = next((each.strip() for each in lines[number + 1 :] if each.strip()), "")
        ends = ";}" if DECLARATION.match(first) else ";},"
        if not depth and line.endswith(tuple(ends)) and not re.match(r"\.\w|else\b", following):
            return number + 1
    raise Failure(f"{path}:{start + 1}: cannot tell where this item ends")


def holds(predicate: str, conditions: Collection[str]) -> bool | None:
    """Evaluate what is inside cfg(). Return None if it has anything but options and features."""

    def apply(match: re.Match[str]) -> str:
        some, every = "+" in match[2], "-" not in match[2]
        return "+" if {"any": some, "all": every, "not": not some}[match[1]] else "-"

    text = CONDITION.sub(lambda match: "+" if match[0] in conditions else "-", predicate)
    changes = 1
    while changes:
        text, changes = re.subn(r"\b(any|all|not)\(([+-](?:, [+-])*)\)", apply, text)
    return {"+": True, "-": False}.get(text)


def configured_rust(path: Path, conditions: Collection[str]) -> str:
    """Return a file without each item whose cfg is false, and without that item's attributes."""
    text = path.read_text()
    lines, bare = without_comments(text).split("\n"), without_literals(text).split("\n")
    for number, line in enumerate(lines):
        if not line or not re.search(r"\bcfg(_attr|_select!)?\s*[({]", bare[number]):
            continue
        match = re.fullmatch(r"#\[cfg\((.*)\)\]", line.strip())
        kept = holds(match[1], conditions) if match else None
        if kept is None:
            raise Failure(f"{path}:{number + 1}: cannot evaluate {line.strip()}")
        if not kept:
            start, end = number, item_end(path, bare, number)
            while start and re.fullmatch(r"(#\[.*\])?", bare[start - 1].strip()):
                start -= 1
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def configured_c(path: Path, options: Iterable[str], conditions: Collection[str]) -> str:
    """Return a file without what its conditionals on these options leave out."""
    flags = [f"-{'D' if name in conditions else 'U'}{name}" for name in options]
    command = ["unifdef", "-x2", *flags, str(path)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise Failure(f"unifdef failed on {path}")
    return result.stdout
