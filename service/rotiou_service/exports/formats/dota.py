"""DOTA's labels: a text file for each image, with eight coordinates, a class and perhaps a difficult flag a line."""

from rotiou_service.exports.format import Format, Writer, Writing
from rotiou_service.exports.label_files import label_files
from rotiou_service.exports.records import Export
from rotiou_service.exports.rows.columns import LAYOUTS
from rotiou_service.exports.rows.reader import read_rows
from rotiou_service.exports.rows.text import Text, leading_numbers
from rotiou_service.exports.values import number


def _recognises(export: Export, text: Text) -> bool:
    if any(title.lower().startswith(("imagesource:", "gsd:")) for title in text.titles):
        return True
    if not text.sample:
        return False
    fields = text.sample[0][1]
    numbers = leading_numbers(fields[:9])
    if len(numbers) == 9:  # A numbered class, unless the first number could as well be a class or a confidence.
        return len(fields) <= 10 and fields[8].isdigit() and not fields[0].isdigit() and not 0 < numbers[0] < 1
    return len(numbers) == 8


def _read(export: Export, text: Text) -> None:
    """Beside other confidences, a 1 is no difficult flag."""
    has_scores = any(len(fields) > 9 and "." in fields[-1] and 0 < number(fields[-1]) < 1 for _, fields in text.rows())
    read_rows(export, text, LAYOUTS["dota_scores" if has_scores else "dota"])


def _write(writing: Writing) -> dict[str, bytes]:
    """Objects to review are flagged difficult."""
    if any(" " in one.label for picture in writing.pictures for one in picture.objects):
        writing.warnings.append("Some classes have a space in their name, which other readers of DOTA do not accept.")
    return label_files(writing, "dota", lambda one, corners: f"{corners} {one.label} {one.review:d}")


FORMAT = Format("text", _recognises, _read, False, Writer("dota", _write, {"opencv": "quad", "quad": "quad"}))
