# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling import kunit
from tooling.host import Failure


def judge(*lines, required=()):
    log = "".join(f"[    1.000000] {line}\n" for line in ("booting", "KTAP version 1", *lines))
    return kunit.judge(kunit.suites(kunit.extract(log)), required)


def suite(name, *cases, planned=None, verdict="ok"):
    plan = f"1..{len(cases) if planned is None else planned}"
    body = ["KTAP version 1", f"# Subtest: {name}", plan, *cases]
    return [*(f"    {line}" for line in body), f"{verdict} 1 {name}"]


class KunitTest(unittest.TestCase):
    def assert_fails(self, complaint, *lines, **options):
        self.assertRaisesRegex(Failure, complaint, judge, *lines, **options)

    def test_parameters_count_as_cases(self):
        b = ("    KTAP version 1", "    # Subtest: b", "    ok 1 x", "    not ok 2 y", "not ok 2 b")
        cases = judge("1..1", *suite("s", "ok 1 a", *b, planned=2, verdict="not ok"))
        self.assertEqual(cases, {"passed": ["s.a", "s.b.x"], "failed": ["s.b.y"], "skipped": []})

    def test_another_message_can_come_anywhere(self):
        lines = ["1..1", *suite("s", "ok 1 a")]
        for at in range(len(lines) + 1):
            self.assertEqual(judge(*lines[:at], "noise", *lines[at:])["passed"], ["s.a"])

    def test_suite_can_fail_by_itself(self):
        self.assertEqual(judge("1..1", *suite("s", "ok 1 a", verdict="not ok"))["failed"], ["s"])

    def test_skip_fails_only_in_our_suites(self):
        body = ("ok 1 a", "ok 2 b # SKIP no mm")
        self.assertEqual(judge("1..1", *suite("usercopy", *body))["skipped"], ["usercopy.b"])
        ours = judge("1..1", *suite("safefetch_x", *body))
        self.assertEqual(ours["failed"], ["safefetch_x.b (skipped)"])

    def test_a_filter_may_leave_out_our_prefix(self):
        for given, expected in (
            ("words", "safefetch_words"),
            ("words.failure_*", "safefetch_words.failure_*"),
            ("safefetch_words", "safefetch_words"),
            ("*.field_then_structure", "*.field_then_structure"),
            ("i*", "i*"),
            ("kasan", "kasan"),
        ):
            self.assertEqual(kunit.full_filter(given), expected)

    def test_no_tests(self):
        self.assert_fails("0 tests run", "1..0")
        self.assertRaisesRegex(Failure, "no test ran", kunit.judge, kunit.suites([]), [])

    def test_empty_suite(self):
        self.assert_fails("s: 0 tests run", "1..1", *suite("s"))

    def test_skipped_suite(self):
        self.assert_fails("suite s ran no test", "1..1", *suite("s")[:-1], "ok 1 s # SKIP")

    def test_all_skipped(self):
        self.assert_fails("every test was skipped", "1..1", *suite("s", "ok 1 a # SKIP"))

    def test_missing_suite(self):
        lines = ["1..1", *suite("usercopy", "ok 1 a")]
        self.assert_fails("no suite named safefetch", *lines, required=["safefetch*"])

    def test_output_cut_at_any_line(self):
        lines = ["1..1", *suite("s", "ok 1 a", "ok 2 b")]
        for length in range(len(lines)):
            self.assert_fails("cut short", *lines[:length])

    def test_fewer_results_than_planned(self):
        self.assert_fails("main: missing", "1..2", *suite("s", "ok 1 a"))
        self.assert_fails("s: missing", "1..1", *suite("s", "ok 1 a", planned=2))

    def test_more_results_than_planned(self):
        self.assert_fails("not ok 2 t", "1..1", *suite("s", "ok 1 a"), "not ok 2 t")
        self.assert_fails("not ok 2 b", "1..1", *suite("s", "ok 1 a", "not ok 2 b", planned=1))
