"""Datumaro's own JSON, with a file for each subset."""

from typing import Any

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.formats.coco import shape_attributes
from rotiou_service.exports.outlines import bounds_of_coco_mask, corners_of_xywh, ellipse_within
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, is_set, name_of, size_of


def _recognises(export: Export, document: Any) -> bool:
    return isinstance(document, dict) and "items" in document and isinstance(document.get("categories"), dict)


def _add(export: Export, work: Work, annotation: Json, label: str, id: int) -> None:
    type, given = annotation["type"], annotation.get("attributes") or {}
    ignore = any(is_set(given.get(name)) for name in ("difficult", "iscrowd", "is_crowd"))
    rest = label, id, ignore, given.get("score"), shape_attributes(given)
    if is_set(given.get("outside")):
        return
    if type == "bbox":
        export.add(work, "cvat", (*corners_of_xywh(annotation["bbox"]), given.get("rotation") or 0), *rest)
    elif type == "polygon":
        export.add_outline(work, annotation["points"], *rest)
    elif type == "ellipse":
        export.add_outline(work, ellipse_within(annotation["points"]), *rest)
    elif type == "mask":
        export.add_mask(work, bounds_of_coco_mask(annotation["rle"]) if "rle" in annotation else None, label, id)
    elif type in ("label", "caption"):
        work.is_answer = True
    else:
        export.skip_type(work, type, id)


def _read(export: Export, document: Any) -> None:
    export.place = "categories"
    names = {str(at): one["name"] for at, one in enumerate(document["categories"].get("label", {}).get("labels", ()))}
    for item in document["items"]:
        export.place, image = f"item {item['id']}", item.get("image") or {}
        height, width = image.get("size") or (0, 0)
        frame, subset = (item.get("attr") or {}).get("frame"), export.stem.rpartition("/")[2]
        work = export.start(str(image.get("path") or item["id"]), size_of(width, height), is_answer=False, part=subset)
        work.frame = frame if isinstance(frame, int) else None
        for at, annotation in enumerate(item.get("annotations") or (), 1):
            label = name_of(annotation.get("label_id"))
            _add(export, work, annotation, name_of(names.get(label, label)), at)


FORMAT = Format("json", _recognises, _read)
