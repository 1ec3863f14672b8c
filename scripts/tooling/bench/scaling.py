# SPDX-License-Identifier: GPL-2.0
"""The tables and plots of the scaling runs."""

from . import markdown, plan
from .markdown import amount
from .mechanisms import SHAPES, overhead_table
from .plan import Mode
from .plots import Panels
from .results import Curve, Results

ORDERS = ("ascending", "descending", "random")
TABLE_RANGES = (1, 8, 63, 255, 1023, plan.LIST_LIMIT, 100_000)


def index_curves(results: Results, mode: Mode, order: str) -> dict[str, Curve]:
    """Return what each kernel adds for a range."""
    (_, off), *others = results.curves(mode, plan.SCALING, order).items()
    # Past its limit, even the long list becomes a tree.
    limits = {plan.LINEAR_ONLY.name: plan.LIST_LIMIT}
    return {
        kernel: {n: (on[n] - off[n]) / n for n in on if n <= limits.get(kernel, n)}
        for kernel, on in others
    }


def ranges_table(results: Results, mode: Mode) -> str:
    rows = [
        [f"{order}, {name}", *(amount(costs[n]) if n in costs else "" for n in TABLE_RANGES)]
        for order in ORDERS
        for name, costs in index_curves(results, mode, order).items()
    ]
    return markdown.table([f"Added {mode.unit} for a range", *map(amount, TABLE_RANGES)], rows)


def range_panels(results: Results, mode: Mode) -> Panels:
    return {order: index_curves(results, mode, order) for order in ORDERS}


def pages_table(results: Results, mode: Mode) -> str:
    curves = {shape: results.curves(mode, plan.SCALING, shape) for shape in SHAPES}
    sides = {shape: (c[plan.OFF.name], c[plan.DEFAULT.name]) for shape, c in curves.items()}
    return overhead_table(f"Overhead in {mode.unit}", sides)
