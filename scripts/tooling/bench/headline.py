# SPDX-License-Identifier: GPL-2.0
"""The cost table, set against the C prototype's counts, and the headline."""

from dataclasses import dataclass

from . import markdown, plan
from .markdown import Row, added, amount, percent
from .paths import BENCH
from .results import Results, Series
from .stats import Estimate, geomean

NULL = "latency/null"
BUILDS = {"Default build": plan.DEFAULT, "Without inlining": plan.NO_INLINE}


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

    def ranked(self) -> list[str]:
        """Describe each operation's overhead, from the least to the greatest."""
        names = sorted(self.without, key=self.overhead)
        return [f"{percent(self.overhead(name))} ({name})" for name in names]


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


def rows(results: Results) -> list[Row]:
    """Return the rows of the headline, as far as their suites have run."""
    found: list[Row] = []
    if cost := builds(results, plan.COST):
        sides = [*cost.values(), prototype()]

        def group(title: str, name: str) -> Row:
            count = len(sides[0].names(name))
            return [f"{title}, geomean of {count}", *(percent(s.geomean(name)) for s in sides)]

        found += [
            ["A call that touches no user memory", *(added(s.added(NULL)) for s in sides)],
            group("System call latencies", "latency"),
            group("Writes of 64 KiB", "64 KiB"),
        ]
    if io := list(builds(results, plan.IO).values()):
        title = f"Modern I/O, geomean of {len(io[0].without)}"
        found += [
            [title, *(percent(side.geomean()) for side in io), ""],
            ["Modern I/O, best", *(side.ranked()[0] for side in io), ""],
            ["Modern I/O, worst", *(side.ranked()[-1] for side in io), ""],
        ]
    return found


def table(results: Results) -> str:
    titles = builds(results, plan.COST) or builds(results, plan.IO)
    return markdown.table(["Instructions added", *titles, "C prototype"], rows(results))


def further(results: Results) -> str:
    """Sum up the rest of the cost table, for the default build."""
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
    return markdown.table(["Added", "Default build", "C prototype"], found)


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
