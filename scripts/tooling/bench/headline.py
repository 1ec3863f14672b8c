# SPDX-License-Identifier: GPL-2.0
"""The cost table, set against the C prototype's counts, and the headline."""

from collections.abc import Iterable
from dataclasses import dataclass

from . import markdown, plan
from .markdown import Row, added, amount, percent
from .paths import BENCH
from .results import Results, Series
from .stats import Estimate, geomean

NULL = "latency/null"
WORST = "The worst of these rows"
SUITES = (plan.COST, plan.IO, plan.GROWTH)
BUILDS = {
    "Packaged options": plan.PRODUCT,
    "Test build": plan.DEFAULT,
    "Test build, not inlined": plan.NO_INLINE,
}


@dataclass(frozen=True)
class Comparison:
    without: Series
    protected: Series

    def added(self, name: str) -> float:
        return round(self.protected[name].median - self.without[name].median)

    def overhead(self, name: str) -> float:
        return self.protected[name].overhead(self.without[name]).median

    def names(self, group: str = "") -> list[str]:
        return [name for name in self.without if name.startswith(group) and name in self.protected]

    def geomean(self, group: str = "") -> float:
        return geomean(map(self.overhead, self.names(group)))

    def describe(self, name: str) -> str:
        return f"{percent(self.overhead(name))} ({name.replace('/', ': ')})"


def prototype() -> Comparison:
    lines = (BENCH / "prototype.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return Comparison(*({row[0]: Estimate(int(row[n]), 0) for row in rows} for n in (1, 2)))


def ours(
    results: Results, kernel: plan.Kernel = plan.DEFAULT, suite: plan.Suite = plan.COST
) -> Comparison:
    return Comparison(*(results.series(plan.COUNT, suite, k) for k in (plan.BASELINE, kernel)))


def builds(results: Results, suite: plan.Suite) -> dict[str, Comparison]:
    """Return the comparison for each build that has run a suite."""
    ran = results.kernels(plan.COUNT, suite)
    return {title: ours(results, k, suite) for title, k in BUILDS.items() if k in ran}


def worst(sides: Iterable[Comparison]) -> str:
    cases = ((side, name) for side in sides for name in side.names())
    side, name = max(cases, key=lambda case: case[0].overhead(case[1]))
    return side.describe(name)


def column(results: Results, kernel: plan.Kernel) -> dict[str, str]:
    """Return the headline of one build, as far as its suites have run."""
    sides = {
        s: ours(results, kernel, s) for s in SUITES if kernel in results.kernels(plan.COUNT, s)
    }
    cells = cost_cells(sides[plan.COST]) if plan.COST in sides else {}
    if io := sides.get(plan.IO):
        cells[f"Modern I/O, geomean of {len(io.without)}"] = percent(io.geomean())
        cells["Modern I/O, worst"] = worst([io])
    if growth := sides.get(plan.GROWTH):
        cells[f"Calls of many pieces, geomean of {len(growth.without)}"] = percent(growth.geomean())
        cells[WORST] = worst(sides.values())
    return cells


def cost_cells(side: Comparison) -> dict[str, str]:
    groups = {"System call latencies": "latency", "Writes of 64 KiB": "64 KiB"}
    return {"A call that touches no user memory": added(side.added(NULL))} | {
        f"{title}, geomean of {len(side.names(name))}": percent(side.geomean(name))
        for title, name in groups.items()
    }


def rows(results: Results, kernels: Iterable[plan.Kernel]) -> list[Row]:
    columns = [column(results, kernel) for kernel in kernels]
    titles = dict.fromkeys(title for cells in columns for title in cells)
    columns.append(cost_cells(prototype()))
    return [[title, *(cells.get(title, "") for cells in columns)] for title in titles]


def table(results: Results, most: int = len(BUILDS)) -> str:
    """Give the headline of the first builds that have one, or else nothing."""
    ran = dict([build for build in BUILDS.items() if column(results, build[1])][:most])
    found = rows(results, ran.values())
    return markdown.table(["Instructions added", *ran, "C prototype"], found) if found else ""


def sentence(results: Results) -> str:
    """Sum up the packaged options, for the README."""
    cost, io = (ours(results, plan.PRODUCT, suite) for suite in (plan.COST, plan.IO))
    dearest = column(results, plan.PRODUCT)[WORST]
    return (
        f"{percent(cost.geomean('latency'))} on system call latencies and {percent(io.geomean())} "
        f"on modern I/O.\nThe worst that we know of Linux's own calls is {dearest}."
    )


def growth(results: Results) -> str:
    """Give what is added at each size, and how many times more that is at the larger."""
    title, side = next(iter(builds(results, plan.GROWTH).items()))
    names = side.names()

    def row(small: str, large: str) -> Row:
        shape, _, count = small.rpartition("/")
        cells = (f"{added(side.added(n))} ({percent(side.overhead(n))})" for n in (small, large))
        ratio = f"{side.added(large) / side.added(small):.1f}" if side.added(small) > 0 else ""
        return [shape, count, *cells, ratio]

    header = [f"{title}, added", "Pieces", "At that size", "At ten times", "Ratio"]
    return markdown.table(header, map(row, names[::2], names[1::2]))


def tracers(results: Results) -> str:
    side = Comparison(*(results.series(plan.COUNT, plan.TRACERS, k) for k in plan.TRACERS.kernels))
    found = ([n, amount(side.without[n].median), added(side.added(n))] for n in side.names())
    return markdown.table(["Instructions", "`safefetch=off`", "Added"], found)


def further(results: Results) -> str:
    """Sum up the rest of the cost table, for the test build."""
    peer, default = prototype(), ours(results)
    no_elision = ours(results, plan.NO_ELISION)

    def group(title: str, name: str, side: Comparison) -> Row:
        return [title, percent(side.geomean(name)), percent(peer.geomean(name))]

    found = [
        group("Hundreds of ranges, geomean", "ranges", default),
        group("The same without elision", "ranges", no_elision),
        group("Writes of 64 KiB without elision, geomean", "64 KiB", no_elision),
        ["Latencies with `safefetch=off`", percent(ours(results, plan.OFF).geomean("latency")), ""],
    ]
    for when, kept in results.series(plan.COUNT, plan.MEMORY, plan.DEFAULT).items():
        found.append([f"Bytes kept by a thread {when}", amount(kept.median), ""])
    return markdown.table(["Added", "Test build", "C prototype"], found)


def operations(results: Results) -> str:
    sides = builds(results, plan.COST) | {"C prototype": prototype()}

    def cell(side: Comparison, name: str) -> str:
        overhead = side.protected[name].overhead(side.without[name])
        return f"{added(side.added(name))} ({markdown.overhead(overhead)})"

    return markdown.table(
        ["Instructions", "baseline", *sides],
        (
            [name, amount(figure.median), *(cell(side, name) for side in sides.values())]
            for name, figure in ours(results).without.items()
        ),
    )
