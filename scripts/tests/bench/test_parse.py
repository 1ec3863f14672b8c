# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling.bench import parse
from tooling.bench.stats import Histogram
from tooling.host import Failure

DIVAN = """\
cache             fastest    │ slowest    │ median     │ mean       │ samples │ iters
├─ index                     │            │            │            │         │
│  ╰─ random                 │            │            │            │         │
│     ├─ 8        89.51 ns   │ 3.554 µs   │ 119.5 ns   │ 153.8 ns   │ 100     │ 100
│     │           16.41 GB/s │ 824.7 MB/s │ 14.14 GB/s │ 11.71 GB/s │         │
│     ╰─ 1024     27 µs      │ 12.13 ms   │ 30 µs      │ 151.7 µs   │ 100     │ 100
╰─ scopes                    │            │            │            │         │
   ╰─ hit         1.5 s      │ 3 s        │ 2 s        │ 2.1 s      │ 3       │ 3
"""


class Parsers(unittest.TestCase):
    def test_plain_names_may_have_spaces(self):
        self.assertEqual(list(parse.plain("a b/1\t2.50\nc\t3\n")), [("a b/1", 2.5), ("c", 3)])

    def test_stray_output_is_an_error(self):
        for parser in (parse.plain, parse.lmbench, parse.profile):
            with self.subTest(parser), self.assertRaises(Failure):
                dict(parser("Segmentation fault\n"))

    def test_lmbench_forms_come_out_in_true_nanoseconds(self):
        for text, nanoseconds in (
            ("Select on 10 fd's: 41.6000 microseconds", 208),
            ("2.10 12.50", 400_000),
            ("0.065536 10.00 MB/sec", 500_000),
            ("Pipe bandwidth: 8.00 MB/sec", 625_000),
            ("5000 KB/sec", 1_000_000),
        ):
            with self.subTest(text):
                self.assertAlmostEqual(dict(parse.lmbench(f"x\t200\t{text}"))["x"], nanoseconds)

    def test_lmbench_can_fail_with_status_zero(self):
        for text in ("localhost: Resource temporarily unavailable", "2.10 0.00"):
            with self.subTest(text), self.assertRaises(Failure):
                dict(parse.lmbench(f"x\t1\t{text}"))

    def test_a_silent_lmbench_gives_no_sample(self):
        self.assertEqual(list(parse.lmbench("x\t1\t\n")), [])

    def test_divan_leaves_are_named_by_their_paths(self):
        self.assertEqual(
            dict(parse.divan(DIVAN)),
            {"index/random/8": 119.5, "index/random/1024": 30_000, "scopes/hit": 2e9},
        )

    def test_a_profile_is_grouped_by_call(self):
        self.assertEqual(
            parse.profile("ia32:read calls 2 0 0 2\nia32:read ranges 2 4 3 0 1 1\n"),
            {"ia32:read": {"calls": Histogram(0, 0, [2]), "ranges": Histogram(4, 3, [0, 1, 1])}},
        )
