"""Writes fused objects as tasks with one prediction each, under the tags that the project's exports show."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from rotiou import InputError
from rotiou_service.exports.format import REVIEW, Drawn, Picture, Writer, Writing
from rotiou_service.exports.formats.label_studio.regions import ROW
from rotiou_service.exports.outlines import points_of
from rotiou_service.exports.values import Json, name_of, whole
from rotiou_service.options import option

_MODEL = "consensus"


def _entry(writing: Writing, name: str, value: Any) -> tuple[str, Json]:
    type = writing.dialect.label_studio_types.get(name)
    if type in ("number", "rating", "datetime"):
        return type, {type: value}
    text = str(value).lower() if isinstance(value, bool) else name_of(value)
    if type == "taxonomy":
        return type, {type: [path.split("/") for path in text.split("+")]}
    return (
        ("textarea", {"text": [text]}) if name in writing.text_attributes else ("choices", {"choices": text.split("+")})
    )


def _parts(writing: Writing, one: Drawn) -> Iterator[tuple[str, str, Json]]:
    """The type, the `from_name` and the entry of each result of a region."""
    tags, given = writing.dialect.label_studio_tags, writing.options.from_name
    shape = "rectangle" if one.format == "label_studio" else "polygon"
    type = f"{shape}labels"
    if type not in tags and shape in tags and "labels" in tags:
        yield shape, tags[shape][0], {}
        type = "labels"
    yield type, given or tags.get(type, ["label"])[0], {type: [one.label]}
    for name, value in one.attributes.items():
        type, entry = _entry(writing, name, value)
        yield type, name, entry


def _results(writing: Writing, picture: Picture, to_name: str) -> Iterator[Json]:
    for at, one in enumerate(picture.objects, 1):
        if picture.size is None:
            raise InputError(("image_size",), f"Label Studio needs the images' size; set {option('image_size')}")
        width, height = picture.size
        if one.format == "label_studio":
            geometry: Json = dict(zip(ROW, one.row, strict=True))
        else:
            geometry = {"points": [[100 * x / width, 100 * y / height] for x, y in points_of(one.row)], "closed": True}
        region = {"id": f"fused-{at}", "to_name": to_name, "image_rotation": 0, "score": one.score}
        region |= {"original_width": whole(width), "original_height": whole(height)}
        if one.review:
            region["meta"] = {"text": [REVIEW]}
        for type, from_name, entry in _parts(writing, one):
            yield region | {"type": type, "from_name": from_name, "value": geometry | entry}


def _write(writing: Writing) -> bytes:
    """`review` in a task's data becomes a column that the Data Manager can filter."""
    dialect, tasks = writing.dialect, []
    to_name = writing.options.to_name or next((names[1] for names in dialect.label_studio_tags.values()), "image")
    for picture in writing.pictures:
        data = {
            dialect.label_studio_key or "image": picture.own_name("label_studio"),
            REVIEW: sum(one.review for one in picture.objects),
        }
        prediction = {"model_version": _MODEL, "result": list(_results(writing, picture, to_name))}
        tasks.append({"data": data, "predictions": [prediction]})
    return orjson.dumps(tasks, option=orjson.OPT_APPEND_NEWLINE)


def _wrote(start: bytes, end: bytes) -> bool:
    """Label Studio's own exports start each task with its id."""
    pattern = rf'\[\]\n|\[\{{"data":\{{.*?\}},"predictions":\[\{{"model_version":"{_MODEL}"'
    return re.match(pattern.encode(), start) is not None and b'"annotations":' not in start + end


_FORMATS = {"opencv": "label_studio", "quad": "quad", "polygon": "polygon"}
WRITER = Writer("label_studio", _write, _FORMATS, True, ".json", "application/json", _wrote)
