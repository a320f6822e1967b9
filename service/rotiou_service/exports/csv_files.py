"""Writes CSV that a spreadsheet opens rightly, and in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from typing import Any

_FORMULA = re.compile(r"'*\s*[-=+@\t\r]")
_ROWS_A_PIECE = 4096


def guarded(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def csv_pieces(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """Excel takes a file for UTF-8 only if it has a byte-order mark."""
    yield f"{','.join(header)}\r\n".encode("utf-8-sig")
    waiting = iter(rows)
    while piece := list(islice(waiting, _ROWS_A_PIECE)):
        text = StringIO()
        # Where Excel splits at semicolons, only quotes keep a formula from starting in the middle of a name.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(guarded, row) for row in piece)
        yield text.getvalue().encode()


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    return b"".join(csv_pieces(header, rows))
