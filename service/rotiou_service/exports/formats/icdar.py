"""ICDAR 2015 and its relatives: a text file for each image, with an outline and a transcript a line."""

import re

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.rows.columns import LAYOUTS
from rotiou_service.exports.rows.endings import check_endings
from rotiou_service.exports.rows.reader import TEXT_PREFIX, read_rows
from rotiou_service.exports.rows.text import Text, are_fractions, leading_numbers
from rotiou_service.exports.values import number

_SCRIPTS = {"Arabic", "Latin", "Chinese", "Japanese", "Korean", "Bangla", "Hindi", "Symbols", "Mixed", "None"}


def _is_mot(fields: list[str]) -> bool:
    """After its box come a flag or a confidence, and a small class number or -1."""
    numbers = leading_numbers(fields) if len(fields) in (9, 10) else []
    return len(numbers) == len(fields) and (numbers[7] == -1 or (abs(numbers[6]) <= 1 and numbers[7] < 100))


def _is_dota(fields: list[str]) -> bool:
    return len(fields) == 10 and not leading_numbers(fields[8:9]) and 0 <= number(fields[9]) <= 2


def _recognises(export: Export, text: Text) -> bool:
    if not text.sample:
        return False
    (at, first), rows = text.sample[0], (fields for _, fields in text.sample)
    is_named = TEXT_PREFIX.search(export.stem) is not None
    # With tabs for commas, only its name or its lack of classes tells a file from DOTA's.
    is_no_dota = not _is_dota(first) if is_named else all(len(fields) == 8 for _, fields in text.sample)
    if text.separator is None and not (text.lines[at - 1].count("\t") >= 7 and is_no_dota):
        return False
    numbers = leading_numbers(first[:8])
    if len(numbers) < 8 or (are_fractions(numbers[1:]) and not all(map(float.is_integer, numbers))):
        return False
    return is_named or not all(_is_mot(fields) or _is_dota(fields) for fields in rows)


def _has_fifth_point(fields: list[str]) -> bool:
    """A text such as 12,500 is two numbers too, but they seldom lie beside the other points."""
    numbers = leading_numbers(fields[:10]) if len(fields) >= 10 and fields[9].strip()[-1:].isdigit() else []
    if len(numbers) < 10 or re.match("0[0-9]", fields[9]):
        return False
    xs, ys = numbers[0:8:2], numbers[1:8:2]
    reach = 3 * max(max(xs) - min(xs), max(ys) - min(ys), 10)
    is_near = abs(numbers[8] - xs[3]) <= reach and abs(numbers[9] - ys[3]) <= reach
    return is_near or len(leading_numbers(fields[:14])) == 14


def _layout(text: Text) -> str:
    rows = [fields for _, fields in text.rows()]
    ninth = [fields[8].strip() if len(fields) > 8 else "" for fields in rows]
    if not any(field[-1:].isdigit() or field in _SCRIPTS for field in ninth):
        return "icdar"
    if any(map(_has_fifth_point, rows)):
        return "curved_text"
    if 2 * sum(map(_SCRIPTS.__contains__, ninth)) > len(rows) and any(len(fields) > 9 for fields in rows):
        return "mlt"
    if set(ninth) <= {"0", "1"} and all(len(fields) > 9 and not re.fullmatch("[0-9]{3}", fields[9]) for fields in rows):
        return "rctw"
    has_scores = any("." in field for field in ninth) and all(0 <= number(field) <= 1 for field in ninth)
    return "icdar_scores" if has_scores else "icdar"


def _read(export: Export, text: Text) -> None:
    layout = _layout(text)
    read_rows(export, text, LAYOUTS[layout])
    if layout == "icdar" and export.reading.options.kind is None and not TEXT_PREFIX.search(export.stem):
        endings = (",".join(fields[8:]).strip() for _, fields in text.sample if fields[8:])
        check_endings(export, endings, as_classes=False)


FORMAT = Format("text", _recognises, _read, lists_images=False)
