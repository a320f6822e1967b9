"""DOTA's labels: a text file for each image, with eight coordinates, a class and perhaps a difficult flag a line."""

import re
from collections import Counter

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format, Writer, Writing
from rotiou_service.exports.label_files import label_files
from rotiou_service.exports.rows.columns import LAYOUTS
from rotiou_service.exports.rows.endings import check_endings
from rotiou_service.exports.rows.reader import read_rows
from rotiou_service.exports.rows.text import Text, leading_numbers
from rotiou_service.exports.values import number, some
from rotiou_service.options import option

_NUMBERED_CLASS = re.compile(r"(.+?)( [0-9]+)+")
_MANY_CLASSES, _SEVERAL_CLASSES = 20, 5


def _has_titles(text: Text) -> bool:
    return any(title.lower().startswith(("imagesource:", "gsd:")) for title in text.titles)


def _recognises(export: Export, text: Text) -> bool:
    if _has_titles(text):
        return True
    if not text.sample:
        return False
    fields = text.sample[0][1]
    numbers = leading_numbers(fields[:9])
    if len(numbers) == 9:  # A numbered class, unless the first number could as well be a class or a confidence.
        return len(fields) <= 10 and fields[8].isdigit() and not fields[0].isdigit() and not 0 < numbers[0] < 1
    return len(numbers) == 8


def _check_classes(export: Export) -> None:
    """Between spaces, a class takes the rest of the line: it could be a transcript, or end in a column of its own."""
    classes = list(map(str, export.label_codes))
    numbered = [_NUMBERED_CLASS.fullmatch(name) for name in classes]
    stems = Counter(one[1] for one in numbered if one)
    if all(numbered) and max(stems.values(), default=0) > 1:
        doubt = (
            f"Every class ends in a number ({some(classes)}). If that is a column of its own, set {option('columns')}"
        )
    elif len(classes) >= _MANY_CLASSES and 2 * len(classes) > export.kept["dota_lines"]:
        doubt = f"Most lines have a class of their own ({some(classes)}). "
        doubt += f"If these are transcripts, set {option('columns')} to icdar"
    else:
        return
    raise export.error(f"{doubt}; if they are classes as they stand, set {option('kind')} to dota", "ambiguous")


def _check_for_transcripts(export: Export, text: Text) -> None:
    """On lines without a flag or a confidence. Spaces speak for DOTA, and tabs for neither."""
    rows = (fields[8:] for _, fields in text.sample)
    if endings := [" ".join(rest) for rest in rows if rest and not (rest[1:] and 0 <= number(rest[-1]) <= 2)]:
        has_tabs = "\t" in text.lines[text.sample[0][0] - 1].strip()
        check_endings(export, endings, as_classes=True, least=1 if has_tabs else _SEVERAL_CLASSES)


def _read(export: Export, text: Text) -> None:
    """Beside other confidences, a 1 is no difficult flag."""
    has_scores = any(len(fields) > 9 and "." in fields[-1] and 0 < number(fields[-1]) < 1 for _, fields in text.rows())
    read_rows(export, text, LAYOUTS["dota_scores" if has_scores else "dota"])
    if export.reading.options.kind is None:
        if "dota_lines" not in export.kept:
            export.defer(lambda: _check_classes(export))
        export.kept["dota_lines"] = export.kept.get("dota_lines", 0) + len(text.lines)
        if not _has_titles(text):
            _check_for_transcripts(export, text)


def _write(writing: Writing) -> dict[str, bytes]:
    """Objects to review are flagged difficult."""
    if any(" " in one.label for picture in writing.pictures for one in picture.objects):
        writing.warnings.append("Some classes have a space in their name, which other readers of DOTA do not accept.")
    return label_files(writing, "dota", lambda one, corners: f"{corners} {one.label} {one.review:d}")


FORMAT = Format("text", _recognises, _read, False, Writer("dota", _write, {"opencv": "quad", "quad": "quad"}))
