# SPDX-License-Identifier: GPL-2.0
"""Plant each kind of fault in a run's results, and see that the run fails."""

import unittest
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

from tooling.conformance import judge
from tooling.conformance.boot import Job, Result
from tooling.conformance.judge import Record

JOB = Job("futex", "example", Path(), ())
MOVING = {"fetches": 9, "bytes": 90, "hits": 1, "refused_bulk": 0, "broken": 0}

GOOD = Result(0, "ok 1 first\nok 2 second\n", MOVING)
BAD = Result(1, "ok 1 first\nnot ok 2 second\n", MOVING)
SKIPPED = Result(0, "ok 1 first\nok 2 # SKIP second\n", MOVING)
SHORT = Result(0, "ok 1 first\n", MOVING)
LOST = Result(None, "", {})


def settled(reference: Sequence[Result], tested: Sequence[Result]) -> Record:
    """Each kernel gives these results in turn, and then the last one for ever."""
    theirs = (replace(result, counters={}) for result in chain(reference, repeat(reference[-1])))
    ours = chain(tested, repeat(tested[-1]))

    def rerun(records: Sequence[Record]) -> None:
        for record in records:
            record.reference.append(next(theirs))
            record.tested.append(next(ours))

    record = Record(JOB)
    rerun([record])
    judge.settle([record], rerun)
    return record


def verdict(reference: Sequence[Result], tested: Sequence[Result], minimum: int = 1) -> str:
    return "\n".join(judge.problems("futex", minimum, [settled(reference, tested)]))


class Differences(unittest.TestCase):
    def test_equal_results_pass_without_a_rerun(self) -> None:
        self.assertEqual(verdict([GOOD], [GOOD], minimum=2), "")
        self.assertEqual(len(settled([GOOD], [GOOD]).tested), 1)

    def test_a_failure_on_both_kernels_is_no_difference(self) -> None:
        self.assertEqual(verdict([BAD], [BAD]), "")

    def test_a_planted_failure_fails(self) -> None:
        self.assertIn("case 2: fail in 4 of 4 runs (second)", verdict([GOOD], [BAD]))

    def test_a_new_pass_fails(self) -> None:
        self.assertIn("case 2: pass in 4 of 4", verdict([BAD], [GOOD]))

    def test_a_new_skip_fails(self) -> None:
        self.assertIn("case 2: skip in 4 of 4", verdict([GOOD], [SKIPPED]))

    def test_a_missing_case_fails(self) -> None:
        self.assertIn("case 2: absent in 4 of 4", verdict([GOOD], [SHORT]))

    def test_equal_counts_do_not_hide_a_difference(self) -> None:
        swapped = replace(BAD, output="not ok 1 first\nok 2 second\n")
        self.assertIn("case 1: fail", verdict([BAD], [swapped]))

    def test_one_repeat_is_enough(self) -> None:
        self.assertIn("fail in 2 of 4", verdict([GOOD], [BAD, GOOD, GOOD, BAD]))

    def test_a_single_failure_is_only_noted(self) -> None:
        self.assertEqual(verdict([GOOD], [BAD, GOOD], minimum=2), "")
        self.assertEqual([*judge.notes(settled([GOOD], [BAD, GOOD]))], ["differed by chance"])

    def test_an_outcome_that_the_reference_also_has_passes(self) -> None:
        self.assertEqual(verdict([GOOD, BAD], [BAD]), "")


class Minimums(unittest.TestCase):
    def test_a_low_count_fails(self) -> None:
        self.assertIn("2 passes, and the minimum is 3", verdict([GOOD], [GOOD], minimum=3))

    def test_a_skip_is_not_a_pass(self) -> None:
        self.assertIn("1 passes", verdict([SKIPPED], [SKIPPED], minimum=2))


class Counters(unittest.TestCase):
    def test_still_counters_fail(self) -> None:
        for name in ("fetches", "bytes", "hits"):
            still = replace(GOOD, counters=MOVING | {name: 0})
            self.assertIn(f"did not move: {name}", verdict([GOOD], [still]))

    def test_missing_counters_fail(self) -> None:
        self.assertIn("did not move", verdict([GOOD], [replace(GOOD, counters={})]))

    def test_a_protected_reference_fails(self) -> None:
        [problem] = judge.problems("futex", 1, [Record(JOB, [GOOD], [GOOD])])
        self.assertIn("on in the reference", problem)

    def test_a_refusal_is_noted(self) -> None:
        record = settled([GOOD], [replace(GOOD, counters=MOVING | {"refused_bulk": 3})])
        self.assertEqual([*judge.notes(record)], ["refused_bulk moved by 3"])

    def test_a_broken_invariant_fails(self) -> None:
        self.assertIn("broken", verdict([GOOD], [replace(GOOD, counters=MOVING | {"broken": 1})]))


class Trouble(unittest.TestCase):
    def test_a_single_warning_fails(self) -> None:
        self.assertIn("WARNING: x", verdict([GOOD], [replace(GOOD, report="WARNING: x")]))

    def test_a_time_out_on_both_kernels_is_noted(self) -> None:
        killed = replace(SHORT, status=137)
        self.assertIn("was killed", "".join(judge.notes(settled([killed], [killed]))))
        self.assertEqual([*judge.notes(settled([SHORT], [SHORT]))], [])

    def test_a_single_lost_guest_fails(self) -> None:
        self.assertIn("hung or died", verdict([GOOD], [LOST, GOOD]))
