# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling.counts import Counts, of_stage


class CountsTest(unittest.TestCase):
    def test_last_closing_line_counts(self):
        output = "part: 2 passed, 0 failed\nall: 5 passed, 2 failed, 3 skipped\nmake: Error 1\n"
        self.assertEqual(of_stage(output, 2), Counts(5, 2))

    def test_cargo_lines_are_summed(self):
        line = "test result: ok. {} passed; 0 failed; 0 ignored\n"
        self.assertEqual(of_stage(line.format(3) + line.format(4), 0), Counts(7, 0))

    def test_failing_stage_is_a_failure(self):
        self.assertEqual(of_stage("4 passed, 0 failed\n", 2), Counts(4, 1))

    def test_stage_without_tests_is_a_failure(self):
        self.assertEqual(of_stage("done\n", 0), Counts(0, 1))
        self.assertEqual(of_stage("0 passed, 0 failed, 9 skipped\n", 0), Counts(0, 1))
