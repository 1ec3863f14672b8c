# SPDX-License-Identifier: GPL-2.0
"""Plot the cost of a range against the number of ranges, with gnuplot."""

import subprocess
from pathlib import Path

from tooling.host import Failure

# The Okabe-Ito colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")

# By the order of the ranges, a curve for each kernel or setting.
Panels = dict[str, dict[str, dict[int, float]]]


def curves(path: Path, y_label: str, panels: Panels) -> None:
    script = [
        'set terminal pngcairo noenhanced size 960,340 font "sans,9"',
        "set border 3; set tics nomirror; set grid ytics linecolor '#cccccc'; set key top left",
        *(f"set linetype {n} linecolor '{c}' pointtype {n + 3}" for n, c in enumerate(COLOURS, 1)),
        f"set multiplot layout 1,{len(panels)}; set logscale xy; set format '%.0s%c'",
        f'set xlabel "ranges"; set ylabel "{y_label}"',
    ]
    for title, panel in panels.items():
        plots = ", ".join(f"'-' with linespoints title '{name}'" for name in panel)
        script += [f'set title "{title}"', f"plot {plots}"]
        for points in panel.values():
            script += [*(f"{x} {y}" for x, y in points.items()), "e"]
    with path.open("wb") as image:
        if subprocess.run(["gnuplot"], input="\n".join(script).encode(), stdout=image).returncode:
            raise Failure(f"gnuplot could not draw {path}")
