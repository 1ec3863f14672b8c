# SPDX-License-Identifier: GPL-2.0
"""The manual as pandoc's syntax tree, and the part of the series that each piece belongs to.

A comment such as <!--pins--> holds text back until that part, and <!--repo--> keeps it out of the
kernel's tree. It marks the paragraph, list item or table row that it ends. In a heading it marks
the section, and in a table's header the column. A list, table or code block goes with the
paragraph before it.
"""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from tooling.host import CHECKOUT, Failure

DOCS = CHECKOUT / "docs"
PARTS = ("least", "elision", "pins", "snapshots", "detector", "monitors")
ORDER = (*PARTS, "repo")

# An element, {"t": kind, "c": contents}, or a list of them.
Node = Any


@dataclass
class Section:
    """A heading, and its blocks up to the next heading, each with its part."""

    # The anchors from the page's title, which has "", down to this heading.
    anchors: list[str]
    title: str
    part: str
    blocks: list[tuple[Node, str]] = field(default_factory=list)


def pandoc(text: str, *options: str) -> str:
    try:
        result = subprocess.run(["pandoc", *options], input=text, capture_output=True, text=True)
    except FileNotFoundError:
        raise Failure("pandoc is missing: run scripts/setup pandoc") from None
    if result.returncode or result.stderr:
        raise Failure(f"pandoc failed: {result.stderr}")
    return result.stdout


@cache
def document(path: Path) -> Node:
    return json.loads(pandoc(path.read_text(), "--from=gfm", "--to=json"))


def elements(node: Node) -> Iterator[Node]:
    if isinstance(node, dict):
        yield node
        yield from elements(node.get("c"))
    elif isinstance(node, list):
        for child in node:
            yield from elements(child)


def plain(node: Node, quote: str = "") -> str:
    """Return the words alone, with code between quotes."""
    text = ""
    for element in elements(node):
        if element["t"] == "Str":
            text += element["c"]
        elif element["t"] == "Code":
            text += quote + element["c"][1] + quote
        elif element["t"] in ("Space", "SoftBreak"):
            text += " "
    return text.strip()


def part_of(node: Node, outer: str) -> str:
    """Return the latest of the part around the node and those that it is marked with."""
    parts = [outer]
    for raw in (each["c"][1] for each in elements(node) if each["t"] == "RawInline"):
        parts.append(raw.removeprefix("<!--").removesuffix("-->"))
        if parts[-1] not in ORDER:
            raise Failure(f"the manual has {raw} in {plain(node)!r}, which names no part")
    return max(parts, key=ORDER.index)


def rows(table: Node) -> list[list[Node]]:
    """Return the cells of each row, the header first. A cell is a list of blocks."""
    _, _, _, (_, header), [(_, _, _, body)], _ = table["c"]
    return [[cell[4] for cell in cells] for _, cells in header + body]


def sections(path: Path) -> list[Section]:
    found: list[Section] = []
    for block in document(path)["blocks"]:
        if block["t"] == "Header":
            level, (anchor, _, _), words = block["c"]
            parents = [each for each in found if len(each.anchors) == level - 1]
            part = part_of(words, parents[-1].part if parents else PARTS[0])
            anchors = [*parents[-1].anchors, anchor] if parents else [""]
            found.append(Section(anchors, plain(words), part))
        elif not found:
            raise Failure(f"{path} does not start with a title")
        elif block["t"] == "RawBlock":
            raise Failure(f"{path} starts a line with HTML: a mark goes at the end of its text")
        else:
            if block["t"] == "Para":
                part = part_of(block, found[-1].part)
            found[-1].blocks.append((block, part))
    return found
