# SPDX-License-Identifier: GPL-2.0
"""Copies, fingerprints and snapshots side by side."""

from collections.abc import Callable, Iterator, Mapping

from . import markdown, plan
from .markdown import amount, percent
from .plan import Kernel, Mode, Suite
from .plots import Panel
from .results import Results, curve
from .stats import geomean

SHAPES = ("one fetch", "a fetch for each page")
USES = ("alone", "reused", "with a writer")
EVENTS = ("faults", "shootdowns")

Curve = dict[int, float]


def by_size(
    title: str, rows: Mapping[str, Curve], cell: Callable[[float], str], unit: str = "pages"
) -> str:
    sizes = next(iter(rows.values()))
    return markdown.table(
        [f"{title}, by {unit}", *map(amount, sizes)],
        ([name, *map(cell, points.values())] for name, points in rows.items()),
    )


def curves(results: Results, mode: Mode, suite: Suite, name: str) -> dict[str, Curve]:
    """Return one series for each kernel, the reference first."""
    kernels = results.kernels(mode, suite)
    return {kernel.name: curve(results.series(mode, suite, kernel), name) for kernel in kernels}


def overheads(results: Results, mode: Mode, shape: str) -> str:
    rows = {}
    for use in USES:
        (_, off), *others = curves(results, mode, plan.MECHANISMS, f"{shape}, {use}").items()
        for kernel, on in others:
            rows[f"{use}, {kernel}"] = {x: 100 * (on[x] / off[x] - 1) for x in on}
    return by_size(f"Overhead in {mode.unit}", rows, "{:+z.0f}%".format)


def panels(results: Results, mode: Mode, shape: str) -> list[Panel]:
    def panel(use: str) -> Panel:
        lines = curves(results, mode, plan.MECHANISMS, f"{shape}, {use}")
        return Panel(use, "pages", f"{mode.unit} for the call", lines, log_y=True)

    return list(map(panel, USES))


def events(results: Results) -> Iterator[str]:
    """Yield a table for each suite and kind of event, without the rows that have none."""
    for suite, unit, series in (
        (plan.MECHANISMS, "pages", [f"{shape}, {use}" for shape in SHAPES for use in USES]),
        (plan.THREADS, "threads", ["without writes", "with writes"]),
    ):
        for event in EVENTS:
            rows = {
                f"{name}, {kernel}": points
                for name in series
                for kernel, points in curves(results, plan.EVENTS, suite, f"{event}/{name}").items()
                if max(points.values()) >= 0.05
            }
            if rows:
                yield by_size(f"{event.capitalize()} for a call", rows, "{:.1f}".format, unit)


def claim(results: Results, suites: Mapping[str, Suite]) -> str | None:
    """Set the overhead of caching against that of freezing whatever can be frozen."""

    def mean(suite: Suite, kernel: Kernel) -> float:
        without, side = (results.series(plan.COUNT, suite, k) for k in (plan.BASELINE, kernel))
        return geomean(side[op].overhead(without[op]).median for op in without if op in side)

    rows = []
    for title, suite in suites.items():
        if {plan.BASELINE, plan.DEFAULT, plan.SNAPSHOTS} <= set(results.kernels(plan.COUNT, suite)):
            cached, frozen = mean(suite, plan.DEFAULT), mean(suite, plan.SNAPSHOTS)
            share = f"{cached / frozen:z.2f}" if frozen > 0 else ""
            rows.append([title, percent(cached), percent(frozen), share])
    header = ["Geomean in instructions", plan.DEFAULT.name, plan.SNAPSHOTS.name, "Ratio"]
    return markdown.table(header, rows) if rows else None
