"""PPOCRLabel's Label.txt: an image, a tab and a JSON list of its shapes a line."""

import re

import orjson

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.rows.reader import TEXT_CLASS
from rotiou_service.exports.rows.text import Text
from rotiou_service.exports.values import is_set, name_of

_LINE = re.compile(r"([^\t]+)\t\s*(\[\s*[{\]].*)")


def _recognises(export: Export, text: Text) -> bool:
    return _LINE.match(next((line for line in text.lines if line.strip()), "")) is not None


def _read(export: Export, text: Text) -> None:
    export.reading.text_attributes.add("text")
    for at, line in enumerate(text.lines, 1):
        if not line.strip():
            continue
        export.place, (image, _, listed) = f"line {at}", line.partition("\t")
        try:
            shapes = orjson.loads(listed)
        except orjson.JSONDecodeError as error:
            raise export.error(f"Expected an image, a tab and a JSON list: {error.msg}") from None
        work = export.start(image)
        for position, shape in enumerate(shapes, 1):
            transcript, label = shape.get("transcription"), name_of(shape.get("key_cls"))
            ignore = is_set(shape.get("difficult")) or transcript in ("###", "*")
            numbers = [figure for x, y in shape["points"] for figure in (x, y)]
            label = TEXT_CLASS if label in ("", "None") else label
            export.add_outline(work, numbers, label, position, ignore, shape.get("score"), {"text": transcript})


FORMAT = Format("text", _recognises, _read)
