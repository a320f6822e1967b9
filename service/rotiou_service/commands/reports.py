"""What the commands that score share: their flags for an HTML report and for spreadsheets, and what they print."""

import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import orjson

from rotiou import InputError, LazyConflicts
from rotiou_service.commands.outputs import Folder, Output
from rotiou_service.commands.terminal import complain, write_line
from rotiou_service.exports.spreadsheets import is_spreadsheet


def _is_page(start: bytes, end: bytes) -> bool:
    mark = rb'<title>Labeler agreement|<meta name="generator" content="rotiou"'
    return start.startswith(b"<!doctype html>") and re.search(mark, start[:4096]) is not None


class Reports:
    """Making one checks the flags, before any work is done."""

    def __init__(self, arguments: Namespace) -> None:
        self.pictures = None if arguments.images is None else Path(arguments.images)
        self.page = Output("report", Path(arguments.report), False, _is_page) if arguments.report else None
        self.sheets = Output("csv", Path(arguments.csv), True, is_spreadsheet) if arguments.csv else None
        if self.pictures and not self.page:
            raise InputError(("images",), "This is for the HTML report; add --report FILE")
        if self.pictures and not self.pictures.is_dir():
            raise InputError(("images",), f"{self.pictures} is not a folder")
        if self.page and self.sheets and self.page.path.resolve().is_relative_to(self.sheets.path.resolve()):
            raise InputError(("report",), "The folder of --csv holds the spreadsheets alone; write this elsewhere")
        self.check(arguments.paths)

    def check(self, inputs: list[str]) -> None:
        for output in filter(None, (self.page, self.sheets)):
            output.check(inputs)

    def write(self, page: Callable[[], str], sheets: Callable[[], Folder]) -> None:
        if self.page:
            self.page.write(page().encode())
        if self.sheets:
            self.sheets.write(sheets())


def _json_pieces(result: object) -> Iterator[bytes | memoryview]:
    """Lazy conflicts are written and let go a piece at a time."""
    for at, (name, value) in enumerate(vars(result).items()):
        yield b'%s"%s":' % (b"," if at else b"{", name.encode())
        if isinstance(value, LazyConflicts):
            yield from value.json_pieces()
        else:
            yield orjson.dumps(value)
    yield b"}\n"


def show(arguments: Namespace, result: object, summary: Iterable[str]) -> None:
    if arguments.json:
        sys.stdout.buffer.writelines(_json_pieces(result))
    else:
        for line in summary:
            write_line(line, sys.stdout)
    sys.stdout.flush()


def falls_short(name: str, figure: float | None, least: float | None) -> bool:
    """Of `--fail-under`. If so, it says so."""
    if least is None or (figure is not None and figure >= least):
        return False
    complain(f"{name} is {'undefined' if figure is None else f'{figure:.6g}'}, and --fail-under asks for {least:g}")
    return True
