# SPDX-License-Identifier: GPL-2.0
"""The table and the plot of the core's own benchmarks."""

from . import markdown, plan
from .plots import Panels
from .results import Curve, Series, curve
from .scaling import ORDERS

# These are named index/ORDER/TREE THRESHOLD/RANGES, and too many for a table.
INDEX = "index/"
COPY = "copy/"
COPY_COLUMNS = {
    "one_fetch": "Times that, in one fetch",
    "by_pages": "A fetch for each page",
    "wipe": "Wiping alone",
}


def copies(series: Series) -> str:
    """Set whole scopes that copy against a plain copy of as many bytes."""
    plain, *scopes = (curve(series, COPY + name) for name in ("plain", *COPY_COLUMNS))
    return markdown.table(
        ["Bytes", "Plain copy, ns", *COPY_COLUMNS.values()],
        (
            [markdown.amount(size), markdown.amount(ns), *(f"{s[size] / ns:.1f}" for s in scopes)]
            for size, ns in plain.items()
        ),
    )


def table(series: Series) -> str:
    return markdown.table(
        [f"In {plan.NATIVE.unit}", "Median", "Spread"],
        (
            [f"`{name}`", markdown.amount(figure.median), f"±{figure.spread / figure.median:.0%}"]
            for name, figure in series.items()
            if not name.startswith((INDEX, COPY))
        ),
    )


def panels(series: Series) -> Panels:
    def panel(order: str) -> dict[str, Curve]:
        prefix = f"{INDEX}{order}/"
        curves = {}
        for threshold in dict.fromkeys(n.split("/")[2] for n in series if n.startswith(prefix)):
            times = curve(series, prefix + threshold)
            curves[f"tree threshold {threshold}"] = {count: times[count] / count for count in times}
        return curves

    return {order: panel(order) for order in ORDERS}
