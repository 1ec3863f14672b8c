# SPDX-License-Identifier: GPL-2.0
"""Split the result of a job into cases that pass, fail or are skipped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tooling import ktap

from .boot import Job, Result

PASS, FAIL, SKIP = "pass", "fail", "skip"

TAP_OUTCOMES = {"passed": PASS, "failed": FAIL, "skipped": SKIP}
# The format of uffd-unit-tests.
UFFD = re.compile(r"Testing (.*)\.\.\. (done|failed|skipped).*")
UFFD_OUTCOMES = {"done": PASS, "failed": FAIL, "skipped": SKIP}
# Many programs exit with 0 after saying that they could not test something.
EXCUSE = re.compile(r"skip(?!ped: 0)|not supported|unsupported|not available", re.I)
SKIP_STATUSES = {"liburing": (77,), "stress-ng": (3, 4)}
KSFT_SKIP = 4


@dataclass(frozen=True)
class Case:
    title: str
    outcome: str


def reported(output: str) -> Iterator[Case]:
    lines = output.splitlines()
    # Some programs have no header or a wrong plan, so only their results are parsed.
    tap = (ktap.from_kselftest(line) for line in lines if line.startswith(ktap.RESULT_STARTS))
    results, _ = ktap.parse(["TAP version 13", *tap])
    yield from (Case(result.name, TAP_OUTCOMES[result.status]) for result in results)
    for line in lines:
        if match := UFFD.fullmatch(line):
            yield Case(match[1], UFFD_OUTCOMES[match[2]])


def of(job: Job, result: Result) -> list[Case]:
    """The program itself is a case if it reports none, or if it fails where none of them did."""
    cases = list(reported(result.output))
    title = "lost its guest" if result.status is None else f"exit status {result.status}"
    if result.status in SKIP_STATUSES.get(job.suite, (KSFT_SKIP,)):
        return cases or [Case(title, SKIP)]
    if result.status == 0:
        return cases or [Case(title, SKIP if EXCUSE.search(result.output) else PASS)]
    explained = result.status == 1 and any(case.outcome == FAIL for case in cases)
    return cases if explained else [*cases, Case(title, FAIL)]
