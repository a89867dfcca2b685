"""A quick chart for the terminal: a bar beside each number."""

import math
from typing import Any

WIDTH = 36  # Of all the bars of a row.
_EIGHTHS = " ▏▎▍▌▋▊▉"


def with_bars(columns: list[str], rows: list[list[Any]], charted: int) -> tuple[list[str], list[list[Any]]]:
    """The table with a bar after each of its last `charted` columns. Each has its own scale, which starts at zero."""
    first = max(len(columns) - charted, 0)
    names, drawn = columns[:first], [row[:first] for row in rows]
    for position in range(first, len(columns)):
        names += [columns[position], ""]
        bars = _bars([_number(row[position]) for row in rows], max(WIDTH // charted, 8))
        for line, row, bar in zip(drawn, rows, bars):
            line += [row[position], bar]
    return names, drawn


def _bars(numbers: list[float], width: int) -> list[str]:
    lowest, highest = min([0.0, *numbers]), max([0.0, *numbers])
    scale = width / (highest - lowest or 1)
    bars = []
    for number in numbers:
        below = "░" * round(max(-number, 0) * scale)
        whole, eighths = divmod(round(max(number, 0) * scale * 8), 8)
        bars.append(f"{below:·>{round(-lowest * scale)}}│{'█' * whole}{_EIGHTHS[eighths]}".rstrip())
    return bars


def _number(cell: Any) -> float:
    """A cell that is no number gets no bar."""
    try:
        number = float(cell)
    except (TypeError, ValueError):
        return 0
    return number if math.isfinite(number) else 0
