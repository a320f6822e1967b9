"""DOTA's detections: `Task1_<class>.txt` or `Task2_<class>.txt`, with an image, a score and a box a line."""

import re

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.rows.columns import LAYOUTS
from rotiou_service.exports.rows.reader import read_rows
from rotiou_service.exports.rows.text import Text, are_fractions, leading_numbers

_FILE_NAME = re.compile(r"(?:^|/)task[12]_([^/]+)$", re.IGNORECASE)


def _recognises(export: Export, text: Text) -> bool:
    """An image can be called Task1_something too."""
    if not _FILE_NAME.search(export.stem):
        return False
    for _, fields in text.sample[:1]:
        numbers = leading_numbers(fields[1:])
        return len(fields) in (6, 10) and len(numbers) == len(fields) - 1 and not are_fractions(numbers[1:])
    return True


def _read(export: Export, text: Text) -> None:
    named = _FILE_NAME.search(export.stem)
    read_rows(export, text, LAYOUTS["dota_detections"], named[1] if named else export.stem.rpartition("/")[2])


FORMAT = Format("text", _recognises, _read, lists_images=False)
