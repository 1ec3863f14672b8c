# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling import kernel_log, ktap
from tooling.host import Failure


def judge(*lines, required=()):
    log = "".join(f"[    1.000000] {line}\n" for line in ("booting", "KTAP version 1", *lines))
    return ktap.judge(ktap.parse(ktap.extract(kernel_log.messages(log))), required)


class KtapTest(unittest.TestCase):
    def test_parameters_count_as_cases(self):
        cases = judge(
            *("1..1", "    1..2", "    ok 1 a", "        ok 1 x", "noise", "        not ok 2 y"),
            *("    not ok 2 b", "not ok 1 s"),
        )
        self.assertEqual(cases, {"passed": ["s.a", "s.b.x"], "failed": ["s.b.y"], "skipped": []})

    def test_suite_can_fail_by_itself(self):
        self.assertEqual(judge("1..1", "    ok 1 a", "not ok 1 s")["failed"], ["s"])

    def test_skip_fails_only_in_our_suites(self):
        body = ("1..1", "    ok 1 a", "    ok 2 b # SKIP no mm")
        self.assertEqual(judge(*body, "ok 1 usercopy")["skipped"], ["usercopy.b"])
        self.assertEqual(judge(*body, "ok 1 safefetch_x")["failed"], ["safefetch_x.b (skipped)"])

    def test_no_tests(self):
        with self.assertRaisesRegex(Failure, "no test ran"):
            judge("1..0")

    def test_empty_suite(self):
        with self.assertRaisesRegex(Failure, "suite s ran no test"):
            judge("1..1", "    1..0", "ok 1 s")

    def test_all_skipped(self):
        with self.assertRaisesRegex(Failure, "every test was skipped"):
            judge("1..1", "    ok 1 a # SKIP", "ok 1 s")

    def test_missing_suite(self):
        with self.assertRaisesRegex(Failure, "no suite named safefetch"):
            judge("1..1", "    ok 1 a", "ok 1 usercopy", required=["safefetch*"])

    def test_truncated_output(self):
        with self.assertRaisesRegex(Failure, "planned 2 results and gave 1"):
            judge("1..2", "    ok 1 a", "ok 1 s")
