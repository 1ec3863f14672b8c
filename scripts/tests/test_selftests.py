# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling.selftests import tap


def problems(planned, *lines, status=0, must_fail=False):
    end = [] if status is None else [f"# exit status {status}"]
    output = "\n".join(["TAP version 13", f"1..{planned}", *lines, *end])
    return [verdict.problem for verdict in tap.judge(output, must_fail)]


class JudgeTest(unittest.TestCase):
    def test_a_pass_and_a_failure(self):
        self.assertEqual(problems(2, "ok 1 a", "not ok 2 b", status=1), [None, "failed"])

    def test_a_skip_or_an_expected_failure_fails(self):
        for line in ("ok 1 a # SKIP no swap", "ok 1 # SKIP a", "ok 1 a # XFAIL unknown"):
            self.assertEqual(problems(1, line), ["did not run"])

    def test_the_results_must_match_the_plan(self):
        for lines in (["ok 1 a"], ["ok 1 a", "ok 2 b", "not ok 3 c"]):
            self.assertIn("did not run the tests that it planned", problems(2, *lines))
        self.assertEqual(problems(0), ["ran no test"])

    def test_the_plan_must_come_first(self):
        for output in ("", "TAP version 13\nok 1 a\n1..1\n# exit status 0\n"):
            (verdict,) = tap.judge(output, False)
            self.assertEqual(verdict.problem, "did not start with a plan")

    def test_a_bad_end_fails(self):
        for status in (1, None):
            self.assertEqual(problems(1, "ok 1 a", status=status), [None, "did not exit cleanly"])

    def test_without_protection_each_test_must_fail_for_that_reason(self):
        lines = ["# a.c:1:a:unprotected: x", "not ok 1 a", "not ok 2 b", "ok 3 c"]
        self.assertEqual(
            problems(3, *lines, status=1, must_fail=True),
            [None, "failed, but not for lack of protection", "passed without protection"],
        )
