# SPDX-License-Identifier: GPL-2.0
"""Draw plots with gnuplot."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tooling.host import Failure

# The Okabe-Ito colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")


@dataclass(frozen=True)
class Panel:
    """Curves over a logarithmic x axis."""

    title: str
    x_label: str
    y_label: str
    curves: dict[str, dict[int, float]]
    log_y: bool = False
    key: str = "top left"


def draw(path: Path, height: int, commands: Sequence[str]) -> None:
    script = [
        f'set terminal pngcairo noenhanced size 960,{height} font "sans,9"',
        "set border 3; set tics nomirror; set grid ytics linecolor '#cccccc'",
        *(f"set linetype {n} linecolor '{c}' pointtype {n + 3}" for n, c in enumerate(COLOURS, 1)),
        *commands,
    ]
    with path.open("wb") as image:
        if subprocess.run(["gnuplot"], input="\n".join(script).encode(), stdout=image).returncode:
            raise Failure(f"gnuplot could not draw {path}")


def curves(path: Path, panels: Sequence[Panel]) -> None:
    commands = [f"set multiplot layout 1,{len(panels)}", "set logscale x", "set format '%.0s%c'"]
    for panel in panels:
        commands += [
            f'set title "{panel.title}"; set key {panel.key}',
            f'set xlabel "{panel.x_label}"; set ylabel "{panel.y_label}"',
            "set logscale y; set yrange [*:*]" if panel.log_y else "set yrange [0:*]",
            "plot " + ", ".join(f"'-' with linespoints title '{name}'" for name in panel.curves),
        ]
        for points in panel.curves.values():
            commands += [*(f"{x} {y}" for x, y in points.items()), "e"]
    draw(path, 340, [*commands, "unset multiplot"])


def bars(path: Path, y_label: str, groups: dict[str, dict[str, float]]) -> None:
    """Draw a bar of each group for each label, on a logarithmic scale that starts at 0.1."""
    commands = [
        "set style data histograms; set style fill solid noborder; set key top left",
        f'set xtics rotate by 45 right; set ylabel "{y_label}"',
        "set logscale y; set yrange [0.1:*]",
        "plot " + ", ".join(f"'-' using 2:xtic(1) title '{name}'" for name in groups),
    ]
    for heights in groups.values():
        commands += [*(f'"{label}" {max(y, 0.1)}' for label, y in heights.items()), "e"]
    draw(path, 380, commands)
