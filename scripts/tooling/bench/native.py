# SPDX-License-Identifier: GPL-2.0
"""The table and the plot of the core's own benchmarks."""

from . import markdown, plan
from .plots import Panel
from .results import Series, curve
from .scaling import ORDERS

# These are named index/ORDER/LIST CAPACITY/RANGES, and too many for a table.
INDEX = "index/"


def table(series: Series) -> str:
    return markdown.table(
        [f"In {plan.NATIVE.unit}", "Median", "Spread"],
        (
            [f"`{name}`", markdown.amount(figure.median), f"±{figure.spread / figure.median:.0%}"]
            for name, figure in series.items()
            if not name.startswith(INDEX)
        ),
    )


def panels(series: Series) -> list[Panel]:
    def panel(order: str) -> Panel:
        prefix = f"{INDEX}{order}/"
        curves = {}
        for capacity in dict.fromkeys(n.split("/")[2] for n in series if n.startswith(prefix)):
            times = curve(series, prefix + capacity)
            curves[f"list capacity {capacity}"] = {count: times[count] / count for count in times}
        return Panel(order, "ranges", f"{plan.NATIVE.unit} for a range", curves, log_y=True)

    return list(map(panel, ORDERS))
