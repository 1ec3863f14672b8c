# SPDX-License-Identifier: GPL-2.0
"""The tables and plots of the scaling runs."""

from . import markdown, plan
from .markdown import amount
from .plan import Kernel, Mode
from .plots import Panel
from .results import Results, curve
from .stats import crossover

ORDERS = ("ascending", "descending", "random")
PAGE_SERIES = ("one fetch", "a fetch for each page")
TABLE_RANGES = (1, 8, 63, 255, 1023, plan.LIST_LIMIT, 100_000)


def overheads(results: Results, mode: Mode, name: str) -> dict[int, float]:
    off, on = (curve(results.series(mode, plan.SCALING, k), name) for k in (plan.OFF, plan.DEFAULT))
    return {x: 100 * (on[x] / off[x] - 1) for x in on}


def added_per_range(results: Results, mode: Mode, kernel: Kernel, order: str) -> dict[int, float]:
    off, on = (curve(results.series(mode, plan.SCALING, k), order) for k in (plan.OFF, kernel))
    # Past its limit, even the long list becomes a tree.
    linear = kernel == plan.LINEAR_ONLY
    return {n: (on[n] - off[n]) / n for n in on if not linear or n <= plan.LIST_LIMIT}


def index_curves(results: Results, mode: Mode, order: str) -> dict[str, dict[int, float]]:
    kernels = results.kernels(mode, plan.SCALING)[1:]
    return {kernel.name: added_per_range(results, mode, kernel, order) for kernel in kernels}


def ranges_table(results: Results, mode: Mode) -> str:
    rows = [
        [f"{order}, {name}", *(amount(costs[n]) if n in costs else "" for n in TABLE_RANGES)]
        for order in ORDERS
        for name, costs in index_curves(results, mode, order).items()
    ]
    return markdown.table([f"Added {mode.unit} for a range", *map(amount, TABLE_RANGES)], rows)


def crossovers(results: Results, mode: Mode) -> str:
    def describe(order: str) -> str:
        kernels = (plan.LINEAR_ONLY, plan.TREE_ONLY)
        least = crossover(*(added_per_range(results, mode, kernel, order) for kernel in kernels))
        if least:
            return f"In {order} order, the tree costs less than the list from {least:,} ranges on."
        return f"In {order} order, the list still costs less at {plan.LIST_LIMIT:,} ranges."

    return "\n".join(map(describe, ORDERS))


def range_panels(results: Results, mode: Mode) -> list[Panel]:
    label = f"added {mode.unit} for a range"
    return [
        Panel(order, "ranges", label, index_curves(results, mode, order), log_y=True)
        for order in ORDERS
    ]


def page_panels(results: Results, mode: Mode) -> list[Panel]:
    def panel(name: str) -> Panel:
        curves = {
            kernel.name: curve(results.series(mode, plan.SCALING, kernel), name)
            for kernel in (plan.OFF, plan.DEFAULT)
        }
        return Panel(name, "pages", f"{mode.unit} for the call", curves, log_y=True)

    return list(map(panel, PAGE_SERIES))


def pages_table(results: Results, mode: Mode) -> str:
    curves = {name: overheads(results, mode, name) for name in PAGE_SERIES}
    return markdown.table(
        [f"Overhead in {mode.unit}, by pages", *map(amount, curves[PAGE_SERIES[0]])],
        ([name, *(f"{y:+z.0f}%" for y in points.values())] for name, points in curves.items()),
    )
