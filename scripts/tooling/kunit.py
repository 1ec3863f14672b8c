# SPDX-License-Identifier: GPL-2.0
"""Find and judge KUnit's results in a kernel log."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile

from . import kernel_log, ktap
from .host import CHECKOUT, Failure

OUR_SUITES = "safefetch*"
KERNEL_SUITES = ("usercopy", "iov_iter")

OWN_TROUBLE = [
    # The detector's cases make real reports, from functions that only they have.
    re.compile(r"^BUG: SafeFetch: double fetch in detect_case_\w+\+"),
    # Two cases break an invariant. Any other that does so fails by the counter.
    re.compile(r"^WARNING: .* safefetch_notice\+"),
]


def our_cases() -> dict[str, list[str]]:
    """Read the names of each suite's cases from the sources."""
    texts = [path.read_text() for path in sorted(CHECKOUT.glob("kunit-tests/*.c"))]
    return {
        f"safefetch_{topic}": re.findall(r"KUNIT_CASE\w*\((\w+)", text)
        for text in texts
        for topic in re.findall(r"^SFT_SUITE\((\w+)\)", text, re.MULTILINE)
    }


def matching_suites(glob: str) -> list[str]:
    return [name for name in (*our_cases(), *KERNEL_SUITES) if fnmatchcase(name, glob)]


def full_filter(given: str) -> str:
    """Add our prefix, if the filter finds a suite only with it."""
    suite = given.partition(".")[0]
    needs_prefix = not matching_suites(suite) and matching_suites(f"safefetch_{suite}")
    return f"safefetch_{given}" if needs_prefix else given


def check_filter(given: str) -> None:
    suite, _, case = full_filter(given).partition(".")
    found, ours = matching_suites(suite), our_cases()
    if not found:
        raise Failure(f"no suite matches {suite}: choose from {', '.join(matching_suites('*'))}")
    if case and set(found) <= set(ours):
        cases = [name for each in found for name in ours[each]]
        if not any(fnmatchcase(name, case) for name in cases):
            raise Failure(f"no case matches {case}: choose from {', '.join(cases)}")


def extract(log: str) -> list[str]:
    """Return the messages from the KTAP header on."""
    return list(dropwhile(lambda line: line != "KTAP version 1", kernel_log.messages(log)))


def suites(lines: Sequence[str]) -> list[ktap.Result]:
    # The parser loses a suite if another message comes between the two lines of its header.
    starts = ("KTAP ", "1..", "# ", *ktap.RESULT_STARTS)
    results, errors = ktap.parse(line for line in lines if line.lstrip().startswith(starts))
    if errors:
        raise Failure("\n".join(["KUnit's output is empty, cut short or out of order:", *errors]))
    return results


def judge(suites: Sequence[ktap.Result], required: Sequence[str]) -> dict[str, list[str]]:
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
