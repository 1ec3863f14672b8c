# SPDX-License-Identifier: GPL-2.0
"""The manual's pages in reStructuredText.

A later part only adds lines. So a table is written row by row, and a link to what comes with a
later part stays plain text for good.
"""

import json
from collections.abc import Collection, Iterator
from itertools import cycle
from pathlib import Path

from tooling.host import CHECKOUT, Failure

from .markdown import DOCS, ORDER, Node, Section, document, pandoc, part_of, plain, rows, sections
from .pages import ABOUT_THE_TREE, DIRECTORY, INDEX, PAGES, Page

LICENCE = ".. SPDX-License-Identifier: GPL-2.0"
README = CHECKOUT / "README.md"
UNDERLINES = "==-~"
# Items that Sphinx numbers, so that a new one changes no other.
AUTOMATIC = [1, {"t": "DefaultStyle"}, {"t": "DefaultDelim"}]


def raw(text: str, kind: str = "RawInline") -> Node:
    return {"t": kind, "c": ["rst", text]}


def verbatim(text: str) -> Node:
    """The empty line that ends a block is ours to add."""
    return raw(text.rstrip() + "\n\n", "RawBlock")


def wrappable(text: str) -> list[Node]:
    return [each for word in text.split() for each in ({"t": "Space"}, raw(word))][1:]


def bullets(items: list[Node]) -> Node:
    return {"t": "BulletList", "c": items}


def heading(title: str, depth: int) -> Node:
    rule = UNDERLINES[depth] * len(title)
    return verbatim(f"{title}\n{rule}" if depth else f"{rule}\n{title}\n{rule}")


def label(source: str, anchor: str) -> str:
    return "-".join(filter(None, ["safefetch", Path(source).stem, anchor]))


def written(blocks: list[Node], width: int = 79) -> str:
    tree = document(README) | {"blocks": blocks}
    text = pandoc(json.dumps(tree), "--from=json", "--to=rst", f"--columns={width}")
    return text.replace(".. code:: ", ".. code-block:: ").rstrip() + "\n"


def list_table(table: list[list[Node]]) -> Node:
    """Pandoc writes only grids, in which a new row can move every other."""
    text = written([bullets([cell for row in table for cell in row])], width=74)
    lines = [".. list-table::", "   :header-rows: 1", ""]
    starts = cycle(["   * "] + ["     "] * (len(table[0]) - 1))
    for line in text.splitlines():
        lines.append(((next(starts) if line.startswith("-") else "     ") + line).rstrip())
    return verbatim("\n".join(lines))


def sections_of(page: Page) -> list[Section]:
    elsewhere = {each.anchor for each in PAGES if each.source == page.source} - {"", page.anchor}
    own = [each for each in sections(DOCS / page.source) if page.anchor in each.anchors]
    if not own:
        raise Failure(f"docs/{page.source} has no section #{page.anchor}")
    return [each for each in own if elsewhere.isdisjoint(each.anchors)]


class Converter:
    """Rewrites the syntax tree to what a kernel with these parts should say."""

    def __init__(self, parts: Collection[str]) -> None:
        self.parts = parts
        self.sections = {
            page: [each for each in sections_of(page) if each.part in parts] for page in PAGES
        }
        self.targets = {
            label(page.source, section.anchors[-1]): section.part
            for page, own in self.sections.items()
            for section in own
        }
        self.linked: set[str] = set()
        self.source = ""

    def link(self, node: Node, part: str) -> list[Node]:
        _, words, (address, _) = node["c"]
        if "://" in address:
            return [node]
        source, _, anchor = address.partition("#")
        target = label(source or self.source, anchor)
        if ORDER.index(self.targets.get(target, "repo")) > ORDER.index(part):
            return self.convert(words, part)
        self.linked.add(target)
        return wrappable(f":ref:`{plain(words)} <{target}>`")

    def items(self, items: list[Node], outer: str) -> list[Node]:
        marked = ((item, part_of(item, outer)) for item in items)
        return [self.convert(item, part) for item, part in marked if part in self.parts]

    def table(self, node: Node, part: str) -> list[Node]:
        """A table of two columns reads better in the source as a list of definitions."""
        cells = rows(node)
        columns = [n for n, cell in enumerate(cells[0]) if part_of(cell, part) in self.parts]
        header, *body = self.items([[row[n] for n in columns] for row in cells], part)
        if len(header) != 2:
            return [list_table([header, *body])]
        pairs = [[term["c"], [[meaning | {"t": "Para"}]]] for [term], [meaning] in body]
        return [{"t": "DefinitionList", "c": pairs}]

    def element(self, node: Node, part: str) -> list[Node]:
        match node:
            case {"t": "RawInline"}:
                return []
            case {"t": "Link"}:
                return self.link(node, part)
            case {"t": "Strong" | "Emph", "c": words}:
                # Markup cannot be nested in reStructuredText.
                return [node | {"c": wrappable(plain(words))}]
            case {"t": "Table"}:
                return self.table(node, part)
            case {"t": "BulletList", "c": items}:
                return [bullets(self.items(items, part))]
            case {"t": "OrderedList", "c": [_, items]}:
                return [node | {"c": [AUTOMATIC, self.items(items, part)]}]
            case {"c": list(children)}:
                return [node | {"c": self.convert(children, part)}]
            case list():
                return [self.convert(node, part)]
        return [node]

    def convert(self, nodes: list[Node], part: str) -> list[Node]:
        return [each for node in nodes for each in self.element(node, part)]

    def body(self, page: Page, section: Section) -> list[Node]:
        self.source = page.source
        kept = [(block, part) for block, part in section.blocks if part in self.parts]
        return [each for block, part in kept for each in self.element(block, part)]

    def blocks(self, page: Page, bodies: list[list[Node]]) -> Iterator[Node]:
        """Yield a page, or a chapter if it goes into one of the kernel's own."""
        first = self.sections[page][0]
        top = 0 if page.path.parent == DIRECTORY else 1
        if not top:
            yield verbatim(LICENCE)
        for section, body in zip(self.sections[page], bodies, strict=True):
            if (name := label(page.source, section.anchors[-1])) in self.linked:
                yield verbatim(f".. _{name}:")
            title = page.title if section is first and page.title else section.title
            yield heading(title, top + len(section.anchors) - len(first.anchors))
            yield from body
        if page.headers:
            yield heading("Reference", top + 1)
        for header, part in page.headers:
            if part in self.parts:
                yield verbatim(f".. kernel-doc:: {header}")


def render(parts: Collection[str]) -> dict[Path, str]:
    converter = Converter(parts)
    # Only a section that is linked to gets a label, so every body comes before any heading.
    bodies = {
        page: [converter.body(page, section) for section in own]
        for page, own in converter.sections.items()
        if own
    }
    files = {page.path: written(list(converter.blocks(page, bodies[page]))) for page in bodies}

    names = "".join(f"\n   {path.stem}" for path in files if path.parent == DIRECTORY)
    summary = converter.element(document(README)["blocks"][1], ORDER[0])
    rest = verbatim(f"{ABOUT_THE_TREE}\n.. toctree::\n   :maxdepth: 1\n{names}")
    return files | {INDEX: written([verbatim(LICENCE), heading("SafeFetch", 0), *summary, rest])}
