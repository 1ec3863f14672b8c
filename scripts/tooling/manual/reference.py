# SPDX-License-Identifier: GPL-2.0
"""The tables of docs/parameters.md, as boot parameters and as entries of Documentation/ABI/."""

import re
import textwrap
from collections.abc import Collection
from pathlib import Path

from tooling.host import Failure

from .markdown import DOCS, Node, elements, part_of, plain, rows, sections
from .pages import DIRECTORY

ABI = Path("Documentation/ABI/testing")
DATE = "January 2027"
CONTACT = "linux-hardening@vger.kernel.org"
SEE = f"See {DIRECTORY}/parameters.rst."
# The format that a parameter's default implies.
FORMATS = {"[YN]": "<bool>", r"\d+[KMG]": "nn[KMG]", r"\d+": "<integer>", ".*": "<string>"}


def table(header: str, parts: Collection[str]) -> list[list[Node]]:
    """Return the rows of every table whose first column has this header."""
    blocks = [each for section in sections(DOCS / "parameters.md") for each in section.blocks]
    tables = [(rows(block), part) for block, part in blocks if block["t"] == "Table"]
    found = [
        row
        for (first, *body), part in tables
        for row in body
        if plain(first[0]) == header and part_of(row, part) in parts
    ]
    if not found:
        raise Failure(f"docs/parameters.md has no table whose first column is {header!r}")
    return found


def names(cell: Node) -> list[str]:
    return [element["c"][1] for element in elements(cell) if element["t"] == "Code"]


def indented(tabs: int, *paragraphs: str) -> str:
    width = 79 - 8 * tabs
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return textwrap.indent("\n".join(map(wrapper.fill, paragraphs)), "\t" * tabs) + "\n"


def boot_parameters(parts: Collection[str]) -> str:
    modes = {plain(row[0]).partition("=")[2]: plain(row[-1]) for row in table("Argument", parts)}
    lines = [f"Format: {{ {' | '.join(modes)} }}"]
    lines += [f"{mode}: {effect}" for mode, effect in modes.items()]
    entries = {"": "\tsafefetch=\t[X86-64] Protection against double fetches.\n"}
    entries[""] += indented(3, *lines, SEE)
    for cell, default, meaning in table("Parameter", parts):
        form = next(f for pattern, f in FORMATS.items() if re.fullmatch(pattern, plain(default)))
        text = indented(3, plain(meaning), f"Format: {form}", f"Default: {plain(default)}")
        entries |= {name: f"\tsafefetch.{name}= [X86-64]\n{text}" for name in names(cell)}
    return "\n".join(entries[name] for name in sorted(entries))


def abi_entry(paths: list[str], *paragraphs: str) -> str:
    what = "".join(f"What:\t\t{path}\n" for path in paths)
    return f"{what}Date:\t\t{DATE}\nContact:\t{CONTACT}\nDescription:\n{indented(2, *paragraphs)}"


def abi_files(parts: Collection[str]) -> dict[Path, str]:
    top = "/sys/module/safefetch/parameters/"
    parameters = [abi_entry([top], "SafeFetch's mode and tunables. Only root can write them.", SEE)]
    for cell, default, meaning in table("File", parts) + table("Parameter", parts):
        text = f"{plain(meaning, '``')} The default is {plain(default, '``')}."
        parameters.append(abi_entry([top + name for name in names(cell)], text))

    top = "/sys/kernel/safefetch/"
    about = "SafeFetch's counters. Each file holds one decimal number, which only root can read."
    counters = [abi_entry([top], about, SEE)]
    for cell, meaning in table("Counter", parts):
        counters.append(abi_entry([top + name for name in names(cell)], plain(meaning, "``")))
    return {
        ABI / "sysfs-module-safefetch": "\n".join(parameters),
        ABI / "sysfs-kernel-safefetch": "\n".join(counters),
    }
