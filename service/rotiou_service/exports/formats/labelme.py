"""LabelMe and X-AnyLabeling: a JSON file beside each image."""

import math
from typing import Any

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.outlines import ellipse
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, is_set, name_of, number

# Their points are already turned, whatever `direction` says.
_OUTLINES = "polygon", "rotation", "oriented_rectangle", "rectangle", "quadrilateral"


def _recognises(export: Export, document: Any) -> bool:
    """CVAT's REST reply has `shapes` too."""
    if not (isinstance(document, dict) and isinstance(shapes := document.get("shapes"), list)):
        return False
    return "imagePath" in document or any(isinstance(shape, dict) and "label" in shape for shape in shapes[:1])


def _add(export: Export, work: Work, shape: Json, at: int) -> None:
    type, label = shape.get("shape_type") or "polygon", name_of(shape.get("label"))
    attributes = {**(shape.get("flags") or {}), **(shape.get("attributes") or {})}
    ignore = is_set(attributes.pop("difficult", None)) or is_set(shape.get("difficult"))
    if text := shape.get("description") or shape.get("text"):
        attributes["text"] = text
        export.reading.text_attributes.add("text")
    rest = label, at, ignore, shape.get("score"), attributes
    if type not in (*_OUTLINES, "circle", "mask"):
        export.skip_type(work, type, at)
        return
    numbers = [number(part) for x, y in shape["points"] for part in (x, y)]
    xs, ys = numbers[0::2], numbers[1::2]
    if type == "mask":
        export.add_mask(work, (min(xs), min(ys), max(xs) + 1, max(ys) + 1), label, at)
    elif type == "circle":
        radius = math.dist(numbers[:2], numbers[2:])
        export.add_outline(work, ellipse(xs[0], ys[0], radius, radius), *rest)
    elif type == "rectangle" and len(xs) in (2, 4) and len(set(xs)) <= 2 and len(set(ys)) <= 2:
        (left, *_, right), (top, *_, bottom) = sorted(xs), sorted(ys)
        export.add(work, "xyxy", (left, top, right, bottom), *rest)
    else:
        export.add_outline(work, numbers, *rest)


def _read(export: Export, document: Any) -> None:
    work = export.start_own_image(document.get("imagePath"), document.get("imageWidth"), document.get("imageHeight"))
    for at, shape in enumerate(document["shapes"], 1):
        export.place = work.place_of(at)
        _add(export, work, shape, at)


FORMAT = Format("json", _recognises, _read, lists_images=False)
