"""COCO: boxes with CVAT's rotation attribute or with five numbers, outlines, masks, and several raters in one file."""

from itertools import chain
from typing import Any

import orjson

from rotiou import InputError
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import ANY_SHAPE, REVIEW, SIGNATURE, Drawn, Format, Writer, Writing
from rotiou_service.exports.outlines import (
    bounds_of_coco_mask,
    corners_of_xywh,
    points_of,
    ring_area,
    turned_corners,
)
from rotiou_service.exports.reading import Work
from rotiou_service.exports.rows.columns import DEGREES, angle_column
from rotiou_service.exports.values import Json, is_set, name_of, number, size_of, whole
from rotiou_service.options import option

_RECTANGLE = "cx_cy_w_h_degrees"
_FLAGS = "iscrowd", "ignore", "difficult"
_TEXTS = "text", "transcription", "utf8_string"
_USUAL = frozenset({"id", "image_id", "category_id", "bbox", "area", "segmentation", "attributes", "score", *_FLAGS})
_NOT_ATTRIBUTES = frozenset({"rotation", "score", "track_id", "keyframe", "outside", "is_crowd", *_FLAGS})


def shape_attributes(given: Any) -> Json:
    """Without what CVAT and Datumaro keep among a shape's attributes for want of another place."""
    return {name: value for name, value in given.items() if name not in _NOT_ATTRIBUTES} if given else {}


def degrees_a_unit(export: Export, field: str) -> float:
    """Clockwise, for an angle in a field that is no part of its format."""
    if (column := angle_column(export.reading.options)) is None:
        message = f"The box has {field}, and tools disagree on angles. Set {option('angle_unit')}, and "
        raise export.error(f"{message}{option('clockwise')} if they turn counter-clockwise", "ambiguous")
    return DEGREES[column]


def _recognises(export: Export, document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def _rings(annotation: Json) -> list[list[Any]]:
    outline = annotation.get("poly") or annotation.get("polygon") or annotation.get("segmentation")
    if not (outline and isinstance(outline, list)):
        return []
    if not isinstance(outline[0], list):
        return [outline]
    if len(outline) == 1 and len(outline[0]) >= 6:
        return outline
    are_points = all(len(one) == 2 for one in outline)
    return [list(chain.from_iterable(outline))] if are_points else [ring for ring in outline if len(ring) >= 6]


def _is_its_box(rings: list[list[Any]]) -> bool:
    """Many tools give a plain box an outline too."""
    ring = rings[0]
    return len(rings) == 1 and len(ring) in (8, 10) and len({*ring[0::2]}) <= 2 and len(set(ring[1::2])) <= 2


def _other_angle(export: Export, annotation: Json) -> float:
    """Degrees clockwise, from the fields that are no part of COCO. None of them may hold a shape."""
    for name in annotation.keys() - _USUAL - {"keypoints", "poly", "polygon"}:
        value = annotation[name]
        if name in ("angle", "rotation", "theta") and number(value or 0) != 0:
            return number(value) * degrees_a_unit(export, f"`{name}`")
        is_shape = isinstance(value, list) and len(value) >= 4 and isinstance(value[0], list | float | int)
        if is_shape and export.reading.options.coco_shapes != "bbox" and name != "rec":
            message = f"`{name:.40}` may hold the real shape, in a form that is not known. "
            raise export.error(f"{message}Set {option('coco_shapes')} to bbox to score `bbox` instead", "ambiguous")
    return 0


def _text(export: Export, annotation: Json) -> Json:
    """What data sets of text and of poses add to an annotation."""
    if annotation.get("keypoints"):
        export.reading.note(f"{export.file} has key points, which were not scored.")
    for name in _TEXTS:
        if name in annotation:
            export.reading.text_attributes.add("text")
            return {"text": annotation[name]}
    return {}


def add_annotation(export: Export, work: Work, annotation: Json, label: str | int, id: Any) -> None:
    options, get, is_usual = export.reading.options, annotation.get, annotation.keys() <= _USUAL
    box, given, score, rotation = get("bbox") or [], get("attributes"), get("score"), 0
    flag, attributes = (
        get("iscrowd") or get("ignore") or get("difficult"),
        None if is_usual else _text(export, annotation),
    )
    if given and isinstance(given, dict):
        rotation = given.get("rotation") or 0
        if len(given) > 1 or not rotation:
            flag, score = flag or any(is_set(given.get(name)) for name in _FLAGS), given.get("score", score)
            attributes = shape_attributes(given) | (attributes or {})
    ignore = is_set(flag) if flag else False
    rest = label, id, ignore, score, attributes
    wants_box = box and (options.coco_shapes == "bbox" or (rotation and number(rotation) != 0) or len(box) > 4)
    rings, mask = [] if wants_box else _rings(annotation), None if wants_box else annotation.get("segmentation")
    if _RECTANGLE in annotation and len(annotation[_RECTANGLE]) == 5:
        export.add(work, "opencv", annotation[_RECTANGLE], *rest)
    elif len(box) == 5:
        if options.coco_format is None:
            raise export.error(
                f"This box has five numbers, and tools disagree on the angle. Set {option('coco_format')} to opencv "
                "(degrees clockwise), mmrotate (radians clockwise) or detectron2 (degrees counter-clockwise)",
                "ambiguous",
            )
        export.add(work, options.coco_format, box, *rest)
    elif len(box) == 8:
        export.add(work, "quad", box, *rest)
    elif rings and not (box and _is_its_box(rings)):
        if len(rings[0]) > 10:
            export.kept["has_outlines"] = True
        if len(rings) == 1:
            export.add_outline(work, rings[0], *rest)
        else:
            parts = [[points_of(ring)] for ring in rings]
            export.add_geometry(work, {"type": "MultiPolygon", "coordinates": parts}, *rest)
    elif mask and isinstance(mask, dict) and not (ignore and box):
        if export.reading.as_detections and not ignore:
            message = f"Masks cannot be evaluated. Set {option('coco_shapes')} to bbox to evaluate their boxes"
            raise export.error(message, "ambiguous")
        export.add_mask(work, corners_of_xywh(box) if box else bounds_of_coco_mask(mask), label, id)
    elif len(box) == 4:
        angle = rotation if is_usual or number(rotation) else _other_angle(export, annotation)
        export.add(work, "cvat", [*corners_of_xywh(box), angle], *rest)
    elif annotation.get("keypoints"):
        export.skip_type(work, "keypoints", id)
    else:
        raise export.error("The annotation has no outline, and no bbox of four, five or eight numbers")


def _read(export: Export, document: Any) -> None:
    export.place = "categories"
    names = {name_of(category["id"]): name_of(category["name"]) for category in document.get("categories") or ()}
    by_rater = export.reading.options.labeler_names == "export" and any(
        "rater_id" in one for one in document["annotations"]
    )
    images: dict[str, tuple[str, Any]] = {}
    works: dict[tuple[str, str], Work] = {}
    listed = document["images"]
    for at, image in enumerate([listed] if isinstance(listed, dict) else listed, 1):
        export.place, key = f"image {image.get('id', at)}", name_of(image["id"])
        if key in images:
            raise export.error("Two images have this id")
        name = image.get("file_name") or image.get("filename") or image.get("coco_url") or key
        images[key] = str(name), size_of(image.get("width"), image.get("height"))
        for rater in map(name_of, image.get("rater_list") or ()) if by_rater else [""]:
            works[key, rater] = export.start(*images[key], rater, is_answer=by_rater)
    export.kept.setdefault("coco", []).append((images, names))
    for at, annotation in enumerate(document["annotations"], 1):
        id = annotation.get("id", at)
        export.place, key = f"annotation {id}", name_of(annotation["image_id"])
        if key not in images:
            export.skip("annotations of an image that the file does not list", export.place)
            continue
        rater, category = name_of(annotation["rater_id"]) if by_rater else "", name_of(annotation.get("category_id"))
        if (key, rater) not in works:
            works[key, rater] = export.start(*images[key], rater)
        add_annotation(export, works[key, rater], annotation, names.get(category, category), id)
    if isinstance(info := document.get("info"), dict) and info.get("contributor") == "Label Studio":
        export.reading.note(
            f"{export.file} is Label Studio's COCO export, which loses the rotation of boxes: turned boxes are "
            "misread. Export the project as JSON instead."
        )


def _geometry(one: Drawn) -> Json:
    """Every tool reads an outline rightly, and few a rotation. A field of our own keeps a rectangle a rectangle."""
    if one.format == "opencv":
        x, y, width, height, degrees = one.row
        if not degrees:
            return {"bbox": [x - width / 2, y - height / 2, width, height], "area": width * height, "segmentation": []}
        return _geometry(one._replace(format="quad", row=turned_corners(one.row))) | {_RECTANGLE: one.row}
    parts = one.parts()
    if any(len(part) > 1 for part in parts):
        raise InputError(("to",), "COCO cannot hold an outline with a hole; write geojson, csv or parquet")
    rings = [part[0] for part in parts]
    xs, ys = ([figure for ring in rings for figure in ring[axis::2]] for axis in (0, 1))
    box = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    return {"bbox": box, "area": sum(abs(ring_area(ring)) for ring in rings), "segmentation": rings}


def _write(writing: Writing) -> bytes:
    numbers, images, annotations = {name: at for at, name in enumerate(writing.classes(), 1)}, [], list[Json]()
    for at, picture in enumerate(writing.pictures, 1):
        width, height = map(whole, picture.size or (0.0, 0.0))
        images.append({"id": at, "file_name": picture.own_name("coco"), "width": width, "height": height})
        for one in picture.objects:
            ids = {"id": len(annotations) + 1, "image_id": at, "category_id": numbers[one.label]}
            about = {"iscrowd": 0, "score": one.score, "attributes": {**one.attributes, REVIEW: one.review}}
            annotations.append(ids | _geometry(one) | about)
    categories = [{"id": at, "name": name, "supercategory": ""} for name, at in numbers.items()]
    document = {"info": {"description": SIGNATURE}, "licenses": [], "categories": categories, "images": images}
    return orjson.dumps(document | {"annotations": annotations}, option=orjson.OPT_APPEND_NEWLINE)


def _wrote(start: bytes, end: bytes) -> bool:
    return start.startswith(f'{{"info":{{"description":"{SIGNATURE}"'.encode())


FORMAT = Format(
    "json", _recognises, _read, True, Writer("coco", _write, ANY_SHAPE, False, ".json", "application/json", _wrote)
)
