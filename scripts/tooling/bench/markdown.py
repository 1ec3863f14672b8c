# SPDX-License-Identifier: GPL-2.0
"""Tables and numbers, as the report writes them."""

from collections.abc import Iterable, Sequence

from .stats import Estimate

Row = Sequence[str]


def table(header: Row, rows: Iterable[Row], numeric: bool = True) -> str:
    """Pad the columns, so that the table can also be read in a terminal."""
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    right = [numeric and number > 0 for number in range(len(header))]
    rule = ["-" * (width - 1) + "-:"[flag] for width, flag in zip(widths, right, strict=True)]
    lines.insert(1, rule)

    def render(row: Row) -> str:
        cells = zip(row, widths, right, strict=True)
        return " | ".join(text.rjust(n) if flag else text.ljust(n) for text, n, flag in cells)

    return "\n".join(f"| {render(line)} |" for line in lines)


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.1f}"


def added(value: float) -> str:
    return f"{value:+z,.0f}"


def percent(fraction: float) -> str:
    return f"{fraction:+z.1%}"


def overhead(figure: Estimate) -> str:
    spread = f"{figure.spread * 100:.1f}"
    return percent(figure.median) + (f" ±{spread}" if float(spread) else "")
