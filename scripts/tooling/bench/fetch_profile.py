# SPDX-License-Identifier: GPL-2.0
"""The tables that come from the kernel's fetch profile."""

from collections.abc import Iterable

from . import markdown
from .markdown import Row, amount
from .parse import Profile
from .stats import Histogram

TOP_CALLS = 15


def merged(profiles: Iterable[Profile], metric: str, call: str | None = None) -> Histogram:
    """Sum a metric over the profiles, for one system call or for all."""
    chosen = (m for profile in profiles for name, m in profile.items() if call in (None, name))
    return sum((metrics.get(metric, Histogram()) for metrics in chosen), Histogram())


def calls_by(profiles: dict[str, Profile], metric: str) -> list[str]:
    """List the system calls that have a metric, the most frequent first."""
    names = sorted({name for profile in profiles.values() for name in profile})
    counts = {name: merged(profiles.values(), metric, name).count for name in names}
    return sorted(filter(counts.get, names), key=lambda name: -counts[name])


def mean_and_peak(histogram: Histogram) -> str:
    return f"{amount(histogram.mean)} / {amount(histogram.peak)}"


def totals(profiles: dict[str, Profile]) -> str:
    def row(suite: str) -> Row:
        metrics = ("calls", "ranges", "fetch_bytes", "double_fetch_bytes", "elided_bytes")
        return [suite, *(amount(merged([profiles[suite]], metric).count) for metric in metrics)]

    header = ["Workload", "Calls", "Scopes that cached", "Fetches", "Double fetches", "Elided"]
    return markdown.table(header, map(row, profiles))


def memory(profiles: dict[str, Profile]) -> str:
    def cell(suite: str, metric: str) -> str:
        sizes = merged([profiles[suite]], metric)
        return " / ".join(map(amount, (sizes.mean, sizes.percentile(99), sizes.peak)))

    metrics = ("cached_bytes", "allocated_bytes", "pinned_bytes")
    return markdown.table(
        ["Bytes: mean / 99th percentile / peak", "Cached", "Allocated", "Pinned"],
        ([suite, *(cell(suite, metric) for metric in metrics)] for suite in profiles),
    )


def busiest_calls(profiles: dict[str, Profile]) -> str:
    def row(call: str) -> Row:
        metrics = ("ranges", "fetch_bytes", "cached_bytes")
        histograms = [merged(profiles.values(), metric, call) for metric in metrics]
        return [f"`{call}`", amount(histograms[0].count), *map(mean_and_peak, histograms)]

    return markdown.table(
        ["Mean / peak", "Scopes that cached", "Ranges", "Bytes in a fetch", "Bytes cached"],
        map(row, calls_by(profiles, "ranges")[:TOP_CALLS]),
    )


def double_fetches(profiles: dict[str, Profile]) -> str:
    def row(call: str) -> Row:
        calls, doubles = (
            merged(profiles.values(), metric, call) for metric in ("calls", "double_fetch_bytes")
        )
        return [f"`{call}`", amount(calls.count), amount(doubles.count), mean_and_peak(doubles)]

    return markdown.table(
        ["System call", "Calls", "Double fetches", "Their bytes: mean / peak"],
        map(row, calls_by(profiles, "double_fetch_bytes")),
    )
