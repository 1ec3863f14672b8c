# SPDX-License-Identifier: GPL-2.0
"""Read each suite's way of reporting."""

import unittest
from pathlib import Path

from tooling.conformance import cases
from tooling.conformance.boot import Job, Result


def outcomes(status: int | None, output: str = "", suite: str = "futex") -> str:
    found = cases.of(Job(suite, "example", Path(), ()), Result(status, output, {}))
    return " ".join(case.outcome for case in found)


class Cases(unittest.TestCase):
    def test_tap(self) -> None:
        output = "1..4\nok 1 a\n# ok 9 no\nnot ok 2 b\nok 3 # SKIP c\nok 4 d # XFAIL\n"
        self.assertEqual(outcomes(1, output), "pass fail skip skip")

    def test_a_result_counts_whatever_its_name_and_the_plan(self) -> None:
        output = "TAP version 13\n1..1\nok 1\nnot ok 2 #GP\nnot ok 2 a # TIMEOUT\nok 7 b #2\n1..4\n"
        self.assertEqual(outcomes(1, output), "pass fail fail pass")

    def test_userfaultfd(self) -> None:
        output = "Testing a... done\nTesting b... skipped [reason: c]\nTesting d... failed\n"
        self.assertEqual(outcomes(1, output), "pass skip fail")

    def test_a_silent_program_is_one_case(self) -> None:
        self.assertEqual([outcomes(status) for status in (0, 1, None)], ["pass", "fail", "fail"])

    def test_a_bad_end_counts_after_good_cases(self) -> None:
        for status in (1, 137, None):
            self.assertEqual(outcomes(status, "ok 1 a\n"), "pass fail")

    def test_a_failed_case_does_not_explain_a_kill(self) -> None:
        self.assertEqual(outcomes(137, "not ok 1 a\n"), "fail fail")

    def test_each_suite_has_its_own_status_for_a_skip(self) -> None:
        self.assertEqual(outcomes(4), "skip")
        self.assertEqual(outcomes(77, suite="liburing"), "skip")
        self.assertEqual(outcomes(4, suite="liburing"), "fail")
        self.assertEqual(outcomes(3, suite="stress-ng"), "skip")

    def test_success_with_an_excuse_is_a_skip(self) -> None:
        self.assertEqual(outcomes(0, "No SQPOLL, skipping\n", "liburing"), "skip")
        self.assertEqual(outcomes(0, "info: skipped: 0\n", "stress-ng"), "pass")
