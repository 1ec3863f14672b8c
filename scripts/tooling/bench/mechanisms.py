# SPDX-License-Identifier: GPL-2.0
"""Copies, fingerprints and snapshots side by side."""

from collections.abc import Callable, Iterator, Mapping

from . import markdown, plan
from .headline import ours
from .markdown import amount, percent
from .plan import Mode, Suite
from .results import Curve, Results

SHAPES = ("one fetch", "a fetch for each page")
USES = ("alone", "reused", "with a writer")
EVENTS = ("faults", "shootdowns")


def by_size(
    title: str, rows: Mapping[str, Curve], cell: Callable[[float], str], unit: str = "pages"
) -> str:
    sizes = next(iter(rows.values()))
    return markdown.table(
        [f"{title}, by {unit}", *map(amount, sizes)],
        ([name, *map(cell, points.values())] for name, points in rows.items()),
    )


def overhead_table(title: str, sides: Mapping[str, tuple[Curve, Curve]]) -> str:
    """Each row has the curve of the reference, and the one to compare with it."""
    rows = {name: {x: on[x] / off[x] - 1 for x in on} for name, (off, on) in sides.items()}
    return by_size(title, rows, "{:+z.0%}".format)


def overheads(results: Results, mode: Mode, shape: str) -> str:
    sides: dict[str, tuple[Curve, Curve]] = {}
    for use in USES:
        (_, off), *others = results.curves(mode, plan.MECHANISMS, f"{shape}, {use}").items()
        sides |= {f"{use}, {kernel}": (off, on) for kernel, on in others}
    return overhead_table(f"Overhead in {mode.unit}", sides)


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
                for kernel, points in results.curves(plan.EVENTS, suite, f"{event}/{name}").items()
                if max(points.values()) >= 0.05
            }
            if rows:
                yield by_size(f"{event.capitalize()} for a call", rows, "{:.1f}".format, unit)


def claim(results: Results, suites: Mapping[str, Suite]) -> str | None:
    """Set the overhead of caching against that of freezing whatever can be frozen."""
    kernels = (plan.BASELINE, plan.DEFAULT, plan.SNAPSHOTS)
    rows = []
    for title, suite in suites.items():
        if set(kernels) <= set(results.kernels(plan.COUNT, suite)):
            cached, frozen = (ours(results, k, suite).geomean() for k in kernels[1:])
            share = f"{cached / frozen:z.2f}" if frozen > 0 else ""
            rows.append([title, percent(cached), percent(frozen), share])
    header = ["Geomean in instructions", plan.DEFAULT.name, plan.SNAPSHOTS.name, "Ratio"]
    return markdown.table(header, rows) if rows else None
