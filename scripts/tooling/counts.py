# SPDX-License-Identifier: GPL-2.0
"""The test counts in the output of a stage of "make test"."""

import re
from dataclasses import dataclass

CLOSING_LINE = re.compile(r"^(?:[\w-]+: )?(\d+) passed, (\d+) failed(?:, \d+ skipped)?\r?$", re.M)
CARGO_LINE = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed;", re.M)


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failed: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.passed + other.passed, self.failed + other.failed)

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed"


def of_stage(output: str, status: int) -> Counts:
    """Take the last closing line, or else cargo's. Failing or running no test is a failure."""
    reports = CLOSING_LINE.findall(output)[-1:] or CARGO_LINE.findall(output)
    counts = sum((Counts(int(passed), int(failed)) for passed, failed in reports), Counts())
    if not counts.failed and (status or not counts.passed):
        return Counts(counts.passed, 1)
    return counts


def close(stage: str, passed: int, failed: int) -> int:
    """Print a stage's closing line, and return its exit status."""
    print(f"{stage}: {Counts(passed, failed)}")
    return 1 if failed else 0
