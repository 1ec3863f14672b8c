# SPDX-License-Identifier: GPL-2.0
"""Judge the output of one kselftest program."""

import re
from dataclasses import dataclass

PLAN = re.compile(r"^1\.\.(\d+)$", re.M)
RESULT = re.compile(r"^(ok|not ok) \d+ (\S+)(.*)$", re.M)
STATUS = re.compile(r"^# exit status (\d+)$", re.M)

# Printed by EXPECT_PROTECTED() in lib/protected.h.
UNPROTECTED = ":unprotected: "


@dataclass(frozen=True)
class Verdict:
    name: str
    problem: str | None
    output: str


def problem_of(ok: bool, directive: str, output: str, must_fail: bool) -> str | None:
    if ok and directive.startswith("#"):
        return f"did not run ({directive.lstrip('# ')})"
    if not must_fail:
        return None if ok else "failed"
    if ok:
        return "passed without protection"
    return None if UNPROTECTED in output else "failed, but not for lack of protection"


def judge(output: str, must_fail: bool) -> list[Verdict]:
    """Return a verdict for each test, and a bad one if the program as a whole went wrong."""
    verdicts = []
    start = 0
    for match in RESULT.finditer(output):
        own = output[start : match.end()].strip()
        problem = problem_of(match[1] == "ok", match[3].strip(), own, must_fail)
        verdicts.append(Verdict(match[2], problem, own))
        start = match.end()

    plan, status = PLAN.search(output), STATUS.search(output)
    if not verdicts:
        problem = "ran no test"
    elif not plan or int(plan[1]) != len(verdicts):
        problem = "did not run the tests that it planned"
    elif not status or (status[1] != "0" and "\nnot ok " not in output):
        problem = "did not exit cleanly"
    else:
        return verdicts
    return [*verdicts, Verdict("(program)", problem, output[start:].strip())]
