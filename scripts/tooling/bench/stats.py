# SPDX-License-Identifier: GPL-2.0
"""Medians, spreads and histograms."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest


@dataclass(frozen=True)
class Estimate:
    """A median, and half of the interquartile range around it."""

    median: float
    spread: float

    @staticmethod
    def of(samples: Sequence[float]) -> "Estimate":
        if len(samples) == 1:
            return Estimate(samples[0], 0)
        low, median, high = statistics.quantiles(samples, method="inclusive")
        return Estimate(median, (high - low) / 2)

    def overhead(self, reference: "Estimate") -> "Estimate":
        """Return the excess over a reference, as a fraction. The spreads add in quadrature."""
        ratio = self.median / reference.median
        spread = math.hypot(self.spread, ratio * reference.spread) / reference.median
        return Estimate(ratio - 1, spread)


def geomean(overheads: Iterable[float]) -> float:
    return statistics.geometric_mean(1 + overhead for overhead in overheads) - 1


@dataclass(frozen=True)
class Histogram:
    """Bucket k counts the values that have k significant bits."""

    total: int = 0
    peak: int = 0
    buckets: Sequence[int] = ()

    def __add__(self, other: "Histogram") -> "Histogram":
        buckets = [a + b for a, b in zip_longest(self.buckets, other.buckets, fillvalue=0)]
        return Histogram(self.total + other.total, max(self.peak, other.peak), buckets)

    @property
    def count(self) -> int:
        return sum(self.buckets)

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0

    def percentile(self, percent: int) -> int:
        """Return a bound that this share of the values does not exceed."""
        for bits, seen in enumerate(accumulate(self.buckets)):
            if seen * 100 >= self.count * percent:
                return min((1 << bits) - 1, self.peak)
        return 0
