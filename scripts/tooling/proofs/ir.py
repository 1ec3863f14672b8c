# SPDX-License-Identifier: GPL-2.0
"""The text of LLVM IR: its lists, types, attributes and control flow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..host import Failure

TYPE = r"(?:void|ptr|i\d+|\{[^{}]*\})"
NAME = r"[%@][\w.$-]+"

# What a value promises. The translator checks each.
PROMISE = r"noundef|nonnull|align \d+|dereferenceable(?:_or_null)?\(\d+\)|range\([^()]*\)"
# Linkage, calling conventions, and promises about aliasing and effects, which nothing checks.
UNCHECKED = (
    r"internal|private|hidden|dso_local|fastcc|zeroext|signext|sret\([^()]*\)|returned|immarg"
    r"|noalias|nocapture|captures\([^()]*\)|readonly|readnone|writeonly|writable|nofree"
    r"|dead_on_unwind|dead_on_return|initializes\((?:\([^()]*\)(?:, )?)+\)"
)
ATTRIBUTES = rf"(?:(?:{PROMISE}|{UNCHECKED}) )*"


def parse(pattern: str, text: str) -> tuple[str, ...]:
    """Return the groups of a pattern that must match all of the text."""
    if not (match := re.fullmatch(pattern, text)):
        raise Failure(f"the translator does not understand: {text}")
    return match.groups("")


def split(text: str) -> list[str]:
    """Split at the commas outside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{<") - (character in ")]}>")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def width(kind: str) -> int:
    return 64 if kind == "ptr" else int(parse(r"i(\d+)", kind)[0])


class Layout(NamedTuple):
    size: int
    alignment: int
    # The offset and the type of each field of a structure.
    fields: Sequence[tuple[int, str]] = ()


def layout(kind: str, named: Mapping[str, str]) -> Layout:
    """Lay a type out for x86-64."""
    kind = named.get(kind, kind)
    if array := re.fullmatch(r"\[(\d+) x (.*)\]", kind):
        element = layout(array[2], named)
        return Layout(int(array[1]) * element.size, element.alignment)
    if structure := re.fullmatch(r"(<?)\{(.*)\}>?", kind):
        end, strictest, fields = 0, 1, []
        for field in split(structure[2]):
            size, alignment, _ = layout(field, named)
            alignment = 1 if structure[1] else alignment
            end += -end % alignment
            fields.append((end, field))
            end, strictest = end + size, max(strictest, alignment)
        return Layout(end + -end % strictest, strictest, fields)
    size = int(parse(r"(1|2|4|8|16)", str((width(kind) + 7) // 8))[0])
    return Layout(size, size)


def arrange(
    successors: Mapping[str, Sequence[str]], head: str, blocks: set[str]
) -> list[tuple[str, bool]]:
    """Order blocks so that each loop is in one piece, and ends with (its first block, True).

    CBMC takes every jump backwards for a loop. The order affects its speed, and not the meaning.
    """

    def after(block: str) -> Iterator[str]:
        return (target for target in successors[block] if target in blocks and target != head)

    def reach(block: str) -> set[str]:
        found: set[str] = set()
        pending = [block]
        while pending:
            new = set(after(pending.pop())) - found
            found |= new
            pending += new
        return found

    def visit(block: str) -> None:
        loop = {other for other in reachable[block] if block in reachable[other]}
        seen.update(loop, [block])
        for target in (target for member in sorted(loop | {block}) for target in after(member)):
            if target not in seen:
                visit(target)
        order[:0] = [*arrange(successors, block, loop), (block, True)] if loop else [(block, False)]

    reachable = {block: reach(block) for block in blocks}
    order: list[tuple[str, bool]] = []
    seen: set[str] = set()
    visit(head)
    return order
