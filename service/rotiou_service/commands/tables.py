"""Figures and tables as plain text."""

from collections.abc import Iterator, Sequence

from rotiou import Interval
from rotiou_service.commands.terminal import printable


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def aligned(heading: Sequence[str], rows: list[list[str]], total: int = 0) -> Iterator[str]:
    """Names go to the left and figures to the right. `total` counts the rows that were left out too."""
    cells = [list(heading), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [
        str.ljust if at == 0 or title in ("Notes", "Conflicts to check") else str.rjust
        for at, title in enumerate(heading)
    ]
    if rows:
        yield ""
        for row in cells:
            yield "  ".join(align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True)).rstrip()
    if total > len(rows):
        yield f"and {total - len(rows):,} more"


def warning_lines(warnings: list[str]) -> list[str]:
    return [""] * bool(warnings) + [f"Warning: {warning}" for warning in warnings]
