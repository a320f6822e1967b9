"""Writes a picture's fused objects as Label Studio's results, under the tags that the project's export shows."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from math import cos, radians, sin
from typing import Any

from rotiou import InputError, convert
from rotiou_service.exports.classes import NO_CLASS
from rotiou_service.exports.format import REVIEW, Drawn, Picture, Writing
from rotiou_service.exports.formats.label_studio.tags import Part, Shape, Tags, View
from rotiou_service.exports.outlines import points_of
from rotiou_service.exports.values import Json, Size, attribute_value, some, text_of, whole
from rotiou_service.options import option

_Entry = tuple[str, str, Json]  # A result's type, its `from_name`, and its value but for the geometry.

_OTHER: dict[Shape, Shape] = {"rectangle": "polygon", "polygon": "rectangle"}
_FITTED = (
    "The project shows no polygon tag for the classes {}, so each outline became the smallest rectangle around it."
)
_NEW_CLASS = "Nobody drew the classes {} in the project; add them to its labeling interface if it lacks them."
_NO_TAG = "The project shows no tag for the attributes {}, so they were left out."
_OUTSIDE = "Shapes on the images {} reach past 100% of the picture, which Label Studio may refuse."


def _within_bounds(row: list[float], size: Size) -> list[float]:
    """Label Studio refuses a number over 100, such as the width of a long box that is turned on a portrait picture.

    The same rectangle can start from any of its corners, though it then faces another way.
    """
    x, y, width, height, rotation = row
    aspect = size[0] / size[1]
    for _ in range(4):
        if max(x, y, width, height) <= 100:
            return [x, y, width, height, rotation]
        x, y = x + width * cos(radians(rotation)), y + width * aspect * sin(radians(rotation))
        width, height, rotation = height / aspect, width * aspect, (rotation + 90) % 360
    return row


class ResultWriter:
    """`tags` are those of the project that the results go to, if an export shows any."""

    def __init__(self, writing: Writing, tags: Tags | None) -> None:
        self._writing, self._tags = writing, tags or Tags()
        self._shows_tags = any(self._tags.regions.values())
        self._remarks: dict[str, set[str]] = defaultdict(set)
        self._known_entries = cache(self._entries)
        self._choices = {
            (name, attribute_value(text, False)): entry
            for name, entries in self._tags.choices.items()
            for text, entry in entries.items()
        }

    def warnings(self) -> list[str]:
        return [remark.format(some(names, 10)) for remark, names in self._remarks.items()]

    def _parts(self, to_name: str | None, drawn_as: Shape, label: str) -> tuple[Shape, list[Part]]:
        """The shape that the project can hold this class in, and the results that make one."""
        by_shape = {shape: self._tags.regions.get((to_name, shape), {}) for shape in (drawn_as, _OTHER[drawn_as])}
        for shape, by_class in by_shape.items():
            if parts := by_class.get("" if label == NO_CLASS else label):
                return shape, parts
        for shape, by_class in by_shape.items():
            if parts := next((parts for parts in by_class.values() if any(part.classes for part in parts)), None):
                self._remarks[_NEW_CLASS].add(label)
                return shape, [part._replace(classes=part.classes and [label]) for part in parts]
        return drawn_as, [Part(f"{drawn_as}labels", "label", [label])]

    def _rectangle(self, one: Drawn, size: Size, image: str) -> Json:
        row = one.row
        if one.format != "label_studio":
            self._remarks[_FITTED].add(one.label)
            fitted = convert([row], "opencv", fit=True, format=one.format)
            (row,) = convert(fitted, {"format": "label_studio", "image_size": size}, format="opencv").tolist()
        if max(row[:4]) > 100 and max((row := _within_bounds(row, size))[:4]) > 100:
            self._remarks[_OUTSIDE].add(image)
        x, y, width, height, rotation = row
        return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}

    def _polygon(self, one: Drawn, size: Size, image: str) -> Json:
        row = one.row
        if one.format == "label_studio":
            (row,) = convert([row], "quad", format="label_studio", image_size=size).tolist()
        points = [[100 * x / size[0], 100 * y / size[1]] for x, y in points_of(row)]
        if max(map(max, points)) > 100:
            self._remarks[_OUTSIDE].add(image)
        return {"points": points, "closed": True}

    def _entry(self, name: str, value: Any) -> tuple[str, Json]:
        default = "textarea" if name in self._writing.text_attributes else "choices"
        type = self._tags.attribute_types.get(name, default)
        if type in ("number", "rating", "datetime"):
            return type, {type: value}
        text = text_of(value)
        if type == "textarea":
            return type, {"text": [text]}
        choices = [path.split("/") for path in text.split("+")] if type == "taxonomy" else text.split("+")
        return type, {type: self._choices.get((name, value), choices)}

    def _entries(self, to_name: str | None, format: str, label: str) -> tuple[Shape, list[_Entry]]:
        shape, parts = self._parts(to_name, "rectangle" if format == "label_studio" else "polygon", label)
        given = self._writing.options.from_name
        return shape, [
            (type, from_name, {}) if classes is None else (type, given or from_name, {type: classes})
            for type, from_name, classes in parts
        ]

    def _attribute_entries(self, one: Drawn) -> Iterator[_Entry]:
        for name, value in one.attributes.items():
            if self._shows_tags and name not in self._tags.attribute_types:
                self._remarks[_NO_TAG].add(name)
            else:
                type, entry = self._entry(name, value)
                yield type, name, entry

    def results(self, picture: Picture, view: View = (None, None), first_number: int = 1) -> list[Json]:
        if not picture.objects:
            return []
        if (size := picture.size) is None:
            raise InputError(("image_size",), f"Label Studio needs the images' size; set {option('image_size')}")
        to_name, results = view[0] or next((name for name, _ in self._tags.regions), None), []
        place: Json = {"to_name": self._writing.options.to_name or to_name or "image", "image_rotation": 0}
        place |= {"original_width": whole(size[0]), "original_height": whole(size[1])}
        if view[1] is not None:
            place["item_index"] = view[1]
        for number, one in enumerate(picture.objects, first_number):
            shape, entries = self._known_entries(to_name, one.format, one.label)
            geometry = (self._rectangle if shape == "rectangle" else self._polygon)(one, size, picture.id)
            for type, from_name, entry in [*entries, *self._attribute_entries(one)] if one.attributes else entries:
                result = place.copy()  # Much quicker than merging.
                result["id"], result["type"], result["from_name"] = f"fused-{number}", type, from_name
                result["score"], result["value"] = one.score, geometry | entry
                if one.review:
                    result["meta"] = {"text": [REVIEW]}
                results.append(result)
        return results
