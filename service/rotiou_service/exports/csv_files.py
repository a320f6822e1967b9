"""Writes CSV that a spreadsheet opens rightly, and in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any

_FORMULA = re.compile(r"'*\s*[-=+@\t\r]")


def guarded(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """Excel takes a file for UTF-8 only if it has a byte-order mark."""
    text = StringIO()
    text.write(",".join(header) + "\r\n")
    # Where Excel splits at semicolons, only quotes keep a formula from starting in the middle of a name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")
