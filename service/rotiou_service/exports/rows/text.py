"""Splits a text file into rows of fields, after any titles, comments and header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from rotiou import LimitError
from rotiou_service.exports.rows.columns import known_name

Row = tuple[int, list[str]]

_SEPARATORS = None, ",", ";", "|"  # None is any white space.
_FOUR_NUMBERS = re.compile(r"""(?>.*?(?<![^\s,;|"\[(])[-+]?\.?[0-9]){4}""")
_NUMBER = re.compile(r"""[\s"]*[-+]?([0-9]+(\.[0-9]*|,[0-9]+)?|\.[0-9]+)(e[-+]?[0-9]+)?[\s"]*""", re.IGNORECASE)
_COMMAS_FIRST = re.compile(r"([-+.0-9]+, ?){4}")
_WITH_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
# The dot comes first in this pattern, which makes the search quick.
_THOUSANDS_WITH_DOT = re.compile(r"\.[0-9]{3}(?![0-9])(?<=(?<![0-9.])[1-9]\.[0-9]{3})")
_SAMPLE, _MOST_TITLES, _LONGEST_LINE = 200, 200, 1 << 17


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line and line[-1] != separator:
        return line.split(separator)
    is_quoted = line[0] == '"' or line[-1] == '"'
    fields = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if is_quoted else line.split(separator)
    )
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def _separator_of(line: str) -> str | None:
    """The one that gives the most numbers."""
    if "," not in line and ";" not in line and "|" not in line:
        return None
    if _COMMAS_FIRST.match(line):
        return ","
    return max(_SEPARATORS, key=lambda one: sum(1 for field in line.split(one) if _NUMBER.fullmatch(field)))


def _as_header(line: str) -> tuple[str | None, list[str]] | None:
    """The separator and the titles, if several are the names of columns."""

    def known(titles: list[str]) -> int:
        return sum(1 for title in titles if known_name(title) not in (None, "_"))

    line = line.lstrip("# ")
    splits = [(one, next(csv.reader([line], delimiter=one, skipinitialspace=True), [])) for one in ",;\t|"]
    separator, titles = max([*splits, (None, line.split())], key=lambda split: known(split[1]))
    while titles and not titles[-1].strip():
        titles.pop()
    return (separator, titles) if known(titles) >= (2 if separator else 4) else None


class Text:
    def __init__(self, text: str, most_lines: float) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") > most_lines:
            raise LimitError(f"A file has more than {most_lines:,} lines; use the command line for it")
        self.lines = text.split("\n")
        self.titles: list[str] = []
        """What stands before the rows, but for comments."""
        self.header: list[str] | None = None
        self.header_line = 0
        self.separator: str | None = None
        self._start = self._find_start()
        self._has_decimal_commas = "," in text and self.separator != "," and self._commas_are_decimal()
        self.may_group_thousands = _THOUSANDS_WITH_DOT.search(text) is not None
        self.sample: list[Row] = []
        """The first rows, by which a file is recognised."""
        if self._start < len(self.lines):
            self.sample = list(islice(self._rows(), _SAMPLE))

    def _find_start(self) -> int:
        """Rows start after a header, or else at the first line that starts with a number or has four."""
        for at, whole in enumerate(self.lines):
            if not (line := whole.strip()[:2000]):
                continue
            if line[0] != "#" and (_FOUR_NUMBERS.match(line) or all(map(_NUMBER.fullmatch, line.split()))):
                self.separator = _separator_of(line)
                return at
            if at < _MOST_TITLES and (header := _as_header(whole[:2000].rstrip())):
                (self.separator, self.header), self.header_line = header, at + 1
                return at + 1
            if line[0] != "#" and line.strip(",;|"):
                self.titles.append(line)
                if len(self.titles) > _MOST_TITLES:  # This is prose, or a list of names.
                    break
        return len(self.lines)

    def _commas_are_decimal(self) -> bool:
        """10,5 shows that they are. 1,234 alone does not, and is then refused as no number."""
        lines = self.lines[self._start : self._start + _SAMPLE]
        fields = [field.strip(' "') for line in lines for field in line[:2000].split(self.separator)]
        with_comma = list(filter(_WITH_COMMA.fullmatch, fields))
        return len(with_comma) > 1 and not all(map(_THOUSANDS.fullmatch, with_comma))

    def _table_rows(self, separator: str) -> Iterator[Row]:
        """Under a header, a quoted field may run over several lines."""
        lines = (line + "\n" for line in islice(self.lines, self._start, None))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for fields in reader:
            is_comment = fields and fields[0].startswith("#") and not any(fields[2:])
            if any(map(str.strip, fields)) and not is_comment and fields != self.header:
                yield self._start + reader.line_num, fields

    def _plain_rows(self) -> Iterator[Row]:
        separator = self.separator
        for at, whole in enumerate(islice(self.lines, self._start, None), self._start + 1):
            if (line := whole.strip()) and line[0] != "#":
                if len(line) > _LONGEST_LINE:
                    raise csv.Error(f"line {at} is longer than {_LONGEST_LINE:,} characters")
                if fields := line.split() if separator is None else _split(line, separator):
                    yield at, fields

    def _rows(self) -> Iterator[Row]:
        rows = self._table_rows(self.separator) if self.header and self.separator else self._plain_rows()
        if not self._has_decimal_commas:
            return rows
        return (
            (at, [field.replace(",", ".") if _WITH_COMMA.fullmatch(field.strip()) else field for field in fields])
            for at, fields in rows
        )

    def rows(self) -> Iterator[Row]:
        return iter(self.sample) if len(self.sample) < _SAMPLE else self._rows()


def grouped_thousands(cells: list[str]) -> str | None:
    """One such as 1.024, if these are the only cells with a dot, and they stand among hundreds."""
    dotted = [cell for cell in cells if "." in cell]
    plain = [cell.strip() for cell in cells if "." not in cell]
    is_grouped = all(map(_THOUSANDS_WITH_DOT.search, dotted)) and max(map(len, plain), default=0) >= 3
    return dotted[0] if dotted and is_grouped else None


def leading_numbers(fields: list[str]) -> list[float]:
    numbers = []
    for field in fields:
        try:
            numbers.append(float(field))
        except ValueError:
            break
    return numbers


def are_fractions(numbers: list[float]) -> bool:
    """Predictions may lie off the image, but not further than this."""
    return min(numbers) >= -1 and max(numbers) <= 2
