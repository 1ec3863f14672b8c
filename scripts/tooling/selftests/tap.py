# SPDX-License-Identifier: GPL-2.0
"""Judge the output of kselftest programs."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tooling import ktap
from tooling.host import tail

START = "TAP version 13\n1.."
STATUS = re.compile(r"^# exit status (\d+)$", re.M)

# Printed by EXPECT_PROTECTED() in lib/protected.h.
UNPROTECTED = ":unprotected: "


@dataclass(frozen=True)
class Verdict:
    name: str
    problem: str | None
    output: str


def verdict_of(result: ktap.Result, must_fail: bool) -> Verdict:
    output = "\n".join(result.log)
    problem = None
    if result.status == "skipped":
        problem = "did not run"
    elif result.status == "passed":
        problem = "passed without protection" if must_fail else None
    elif not must_fail:
        problem = "failed"
    elif UNPROTECTED not in output:
        problem = "failed, but not for lack of protection"
    return Verdict(result.name, problem, output)


def judge(output: str, must_fail: bool) -> list[Verdict]:
    """Return a verdict for each test, and a bad one if the program as a whole went wrong."""
    # The parser never returns if the plan comes after the results.
    if START not in output:
        return [Verdict("(program)", "did not start with a plan", tail(output))]
    results, errors = ktap.parse(map(ktap.from_kselftest, output.splitlines()))
    verdicts = [verdict_of(result, must_fail) for result in results]

    status = STATUS.search(output)
    if not results:
        problem = "ran no test"
    elif errors:
        problem = "did not run the tests that it planned"
    elif not status or (status[1] != "0" and all(each.status != "failed" for each in results)):
        problem = "did not exit cleanly"
    else:
        return verdicts
    return [*verdicts, Verdict("(program)", problem, tail(output))]


def report(results: Path, programs: Iterable[str], must_fail: bool) -> list[Verdict]:
    """Judge what selftests/in-guest left of each program, and print the outcome."""
    verdicts = []
    for program in programs:
        path = results / f"{program}.tap"
        own = judge(path.read_text(errors="replace") if path.exists() else "", must_fail)
        bad = [verdict for verdict in own if verdict.problem]
        print(f"  {'FAILED' if bad else 'ok':8}{program} ({len(own) - len(bad)} of {len(own)})")
        for verdict in bad:
            print(f"{verdict.output}\nFAILED {program} {verdict.name}: {verdict.problem}")
        verdicts += own
    sys.stdout.flush()
    return verdicts
