# SPDX-License-Identifier: GPL-2.0
"""Read test results with the parser of the kernel's kunit.py."""

import functools
import io
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from . import selection
from .tree import Tree

STATUSES = {"SUCCESS": "passed", "SKIPPED": "skipped"}
RESULT_STARTS = ("ok ", "not ok ")
# The parser overlooks a result with a "#" in its name, so this stands in for that.
HASH = "\N{MUSIC SHARP SIGN}"


@dataclass
class Result:
    name: str
    status: str
    children: list["Result"]
    log: list[str]

    def cases(self, prefix: str = "") -> Iterator[tuple[str, str]]:
        """Yield each leaf's full name and status, and each failure that no leaf explains."""
        name = prefix + self.name
        for child in self.children:
            yield from child.cases(f"{name}.")
        explained = any(child.status == "failed" for child in self.children)
        if not self.children or (self.status == "failed" and not explained):
            yield name, self.status


@functools.cache
def kunit_module(name: str) -> ModuleType:
    path = Tree.selected().unpacked() / f"tools/testing/kunit/{name}.py"
    module = sys.modules[name] = ModuleType(name)
    # An import would leave bytecode in the pristine tree.
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


def convert(test: Any) -> Result:
    name = test.name.replace(HASH, "#").strip()
    status = STATUSES.get(test.status.name, "failed")
    # For each result that it misses, the parser adds a crashed test without a name.
    children = [convert(each) for each in test.subtests if each.name or each.counts.total()]
    return Result(name, status, children, test.log)


def parse(lines: Iterable[str]) -> tuple[list[Result], list[str]]:
    """Return the results, and the ways in which the output departs from its plans."""
    printer = kunit_module("kunit_printer")
    parser: Any = kunit_module("kunit_parser")
    printed = io.StringIO()
    parser.stdout = printer.Printer(output=printed)
    stream = parser.extract_tap_lines(lines)
    if not stream:
        return [], []
    # The parser of Linux 6.12 has no parameter for its printer.
    printers = [] if selection.line() == "6.12" else [parser.stdout]
    top = parser.parse_test(stream, 0, [], False, *printers)
    errors = re.findall(r"^\S+ \[ERROR\] (.*)", printed.getvalue(), re.M)
    errors += [f"not in the plan: {line}" for line in stream if parser.TEST_RESULT.match(line)]
    return convert(top).children, errors


def from_kselftest(line: str) -> str:
    """Reword a result as KUnit would print it. An expected failure becomes a skip."""
    if not line.startswith(RESULT_STARTS):
        return line
    skipped = line.startswith("ok ") and re.search(r"# (SKIP|XFAIL|XPASS)", line)
    return line.replace("#", HASH) + ("  # SKIP" if skipped else "  # ran")
