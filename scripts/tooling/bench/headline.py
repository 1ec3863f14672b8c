# SPDX-License-Identifier: GPL-2.0
"""The cost table, set against the C prototype's counts and the project's goals."""

from collections.abc import Callable
from dataclasses import dataclass

from . import markdown, plan
from .markdown import Row, added, amount, percent
from .paths import BENCH
from .results import Results, Series
from .stats import Estimate, geomean

# The prototype does not protect path names, so it does less work here.
NOT_COMPARABLE = "latency/stat"


@dataclass(frozen=True)
class Comparison:
    without: Series
    protected: Series

    def added(self, name: str) -> float:
        return round(self.protected[name].median - self.without[name].median)

    def overhead(self, name: str) -> float:
        return self.protected[name].overhead(self.without[name]).median

    def geomean(self, group: str) -> float:
        return geomean(self.overhead(name) for name in self.without if name.startswith(group))


def prototype() -> Comparison:
    lines = (BENCH / "prototype.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return Comparison(*({row[0]: Estimate(int(row[n]), 0) for row in rows} for n in (1, 2)))


def ours(results: Results, kernel: plan.Kernel = plan.DEFAULT) -> Comparison:
    return Comparison(*(results.series(plan.COUNT, plan.COST, k) for k in (plan.BASELINE, kernel)))


def goal_row(
    title: str, show: Callable[[float], str], theirs: float | None, most: float | None, value: float
) -> Row:
    return [
        title,
        "" if theirs is None else show(theirs),
        show(value),
        "" if most is None else show(most),
        "" if most is None else "yes" if value <= most else "no",
    ]


def summary(results: Results) -> str:
    peer, default = prototype(), ours(results)

    def group(title: str, name: str, most: float | None, side: Comparison = default) -> Row:
        return goal_row(title, percent, peer.geomean(name), most, side.geomean(name))

    def single(title: str, name: str, most: int) -> Row:
        return goal_row(title, added, peer.added(name), most, default.added(name))

    no_elision = ours(results, plan.NO_ELISION)
    off = ours(results, plan.OFF).geomean("latency")
    dearer = [n for n in peer.without if n != NOT_COMPARABLE and default.added(n) > peer.added(n)]
    rows = [
        group("16 system call latencies, geomean", "latency", 0.04),
        single("A call that touches no user memory", "latency/null", 6),
        single("A call that only writes (`fstat`)", "latency/fstat", 12),
        single("A call with one small fetch (`sigaction`)", "latency/sigaction", 90),
        group("Hundreds of ranges, geomean of 3", "ranges", 0.8),
        group("The same without elision", "ranges", peer.geomean("ranges"), no_elision),
        group("64 KiB writes, geomean of 4", "64 KiB", 0.01),
        group("The same without elision", "64 KiB", None, no_elision),
        goal_row("The latencies with `safefetch=off`", percent, None, 0.01, off),
        goal_row("Operations that add more, `stat` aside", amount, None, 0, len(dearer)),
    ]
    if kept := results.series(plan.COUNT, plan.MEMORY, plan.DEFAULT):
        rows += [
            goal_row(f"Bytes kept by a thread {when}", amount, theirs, most, kept[when].median)
            for when, theirs, most in (("before a fetch", None, 0), ("after a fetch", 8192, 8192))
        ]
    return markdown.table(["Instructions added", "C prototype", "Measured", "Goal", "Met"], rows)


def operations(results: Results) -> str:
    peer, default = prototype(), ours(results)
    return markdown.table(
        ["Instructions", "baseline", "Added", "Overhead", "Prototype: added", "Overhead"],
        (
            [
                name,
                amount(figure.median),
                added(default.added(name)),
                markdown.overhead(default.protected[name].overhead(figure)),
                added(peer.added(name)),
                percent(peer.overhead(name)),
            ]
            for name, figure in default.without.items()
        ),
    )
