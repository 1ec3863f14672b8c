# SPDX-License-Identifier: GPL-2.0
import unittest

from tooling.bench.stats import Estimate, Histogram, geomean


class Estimates(unittest.TestCase):
    def test_an_outlier_moves_neither_median_nor_spread(self):
        self.assertEqual(Estimate.of([12, 10, 9000, 11, 13]), Estimate(12, 1))

    def test_one_sample_has_no_spread(self):
        self.assertEqual(Estimate.of([7]), Estimate(7, 0))

    def test_an_overhead_carries_both_spreads(self):
        overhead = Estimate(200, 6).overhead(Estimate(100, 4))
        self.assertAlmostEqual(overhead.median, 1)
        self.assertAlmostEqual(overhead.spread, 0.1)

    def test_doubling_and_halving_cancel(self):
        self.assertAlmostEqual(geomean([1, -0.5]), 0)


class Histograms(unittest.TestCase):
    def test_a_sum_keeps_the_longer_tail(self):
        both = Histogram(1, 1, [1, 1]) + Histogram(5, 5, [0, 0, 0, 1])
        self.assertEqual(both, Histogram(6, 5, [1, 1, 0, 1]))
        self.assertEqual(both.mean, 2)

    def test_a_percentile_is_the_top_of_its_bucket(self):
        self.assertEqual(Histogram(0, 9, [0, 0, 99, 0, 1]).percentile(99), 3)

    def test_a_percentile_never_exceeds_the_peak(self):
        self.assertEqual(Histogram(0, 9, [0, 0, 98, 0, 2]).percentile(99), 9)

    def test_an_empty_one_is_all_zeros(self):
        self.assertEqual((Histogram().mean, Histogram().percentile(99)), (0, 0))
