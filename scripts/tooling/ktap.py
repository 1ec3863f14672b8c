# SPDX-License-Identifier: GPL-2.0
"""Parse and judge KUnit's KTAP output."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .host import Failure

INDENT = 4
OUR_SUITES = "safefetch*"
PLAN = re.compile(r"( *)1\.\.(\d+)")
RESULT = re.compile(r"( *)(ok|not ok) \d+ (.*?)( # SKIP.*)?")


@dataclass
class Result:
    name: str
    status: str
    children: list["Result"]

    def cases(self, prefix: str = "") -> Iterator[tuple[str, str]]:
        """Yield each leaf's full name and status, and each failure that no leaf explains."""
        name = prefix + self.name
        for child in self.children:
            yield from child.cases(f"{name}.")
        explained = any(child.status == "failed" for child in self.children)
        if not self.children or (self.status == "failed" and not explained):
            yield name, self.status


def extract(messages: Sequence[str]) -> list[str]:
    """Return the lines of a kernel log from the KTAP header to the last result."""
    if "KTAP version 1" not in messages:
        return []
    start = messages.index("KTAP version 1")
    results = [n for n, line in enumerate(messages) if RESULT.fullmatch(line)]
    return list(messages[start : max(results, default=start + 1) + 1])


def parse(lines: Sequence[str]) -> list[Result]:
    """Return the suites. A result line follows those of its children."""
    pending: dict[int, list[Result]] = defaultdict(list)
    plans: dict[int, int] = {}

    def collect(depth: int, parent: str) -> list[Result]:
        results = pending.pop(depth, [])
        planned = plans.pop(depth, len(results))
        if planned != len(results):
            raise Failure(f"{parent} planned {planned} results and gave {len(results)}")
        return results

    for line in lines:
        if match := PLAN.fullmatch(line):
            plans[len(match[1]) // INDENT] = int(match[2])
        elif match := RESULT.fullmatch(line):
            depth = len(match[1]) // INDENT
            status = "failed" if match[2] != "ok" else "skipped" if match[4] else "passed"
            pending[depth].append(Result(match[3], status, collect(depth + 1, match[3])))
    return collect(0, "KUnit")


def judge(suites: Sequence[Result], required: Sequence[str]) -> dict[str, list[str]]:
    """Sort the cases by status. Our own cases fail if they are skipped."""
    if not suites:
        raise Failure("no test ran")
    for pattern in required:
        if not any(fnmatchcase(suite.name, pattern) for suite in suites):
            raise Failure(f"no suite named {pattern} ran")
    cases: dict[str, list[str]] = {"passed": [], "failed": [], "skipped": []}
    for suite in suites:
        if not suite.children:
            raise Failure(f"the suite {suite.name} ran no test")
        for name, status in suite.cases():
            if status == "skipped" and fnmatchcase(suite.name, OUR_SUITES):
                cases["failed"].append(f"{name} (skipped)")
            else:
                cases[status].append(name)
    if not cases["passed"] and not cases["failed"]:
        raise Failure("every test was skipped")
    return cases
