"""A detector's list of results, as COCO's tools and Ultralytics' predictions.json have it."""

from typing import Any

from rotiou_service.exports.documents import first_record
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.formats.coco import add_annotation
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, name_of
from rotiou_service.options import option


def _recognises(export: Export, document: Any) -> bool:
    return first_record(document).keys() >= {"image_id", "category_id"}


def _meaning(export: Export, tables: list[dict[str, Any]], id: str, what: str) -> Any:
    """What the project's COCO exports mean by an id. They must agree."""
    if len(meanings := {table[id] for table in tables if id in table}) > 1:
        raise export.error(f"The COCO exports beside it disagree on which {what} has the id {id!s:.40}", "ambiguous")
    return next(iter(meanings), None)


def _start(export: Export, result: Json, listings: list[dict[str, Any]]) -> Work:
    id, name = name_of(result["image_id"]), result.get("file_name")
    if not name and (listed := _meaning(export, listings, id, "image")):
        return export.start(*listed)
    if not name and listings and not isinstance(result["image_id"], str):
        raise export.error(f"No COCO export beside it has an image with the id {id:.40}")
    return export.start(str(name or id))


def _read_results(export: Export, results: Any) -> None:
    reading = export.reading
    partners = [pair for other in reading.exports for pair in other.kept.get("coco", ())]
    listings, categories = [images for images, _ in partners], [names for _, names in partners]
    first, works, labels = first_record(results), dict[str, Work](), dict[str, str | int]()
    # Ultralytics numbers its classes from 1, and once did from 0. Its label files number them from 0.
    offset = None
    if not partners and ("rbox" in first or "file_name" in first or isinstance(first["image_id"], str)):
        offset = 0 if any(name_of(result["category_id"]) == "0" for result in results) else 1
        export.kept["counts_classes_from_1"] = offset == 1
        if offset and reading.options.class_names is None:
            reading.note(
                f"{export.file} has no class 0, so its class 1 was taken to be the first, as Ultralytics writes."
            )
    has_outlines = any(other.kept.get("has_outlines") for other in reading.exports if "coco" in other.kept)
    if (
        has_outlines
        and reading.options.coco_shapes is None
        and first.keys().isdisjoint(("segmentation", "poly", "rbox"))
    ):
        raise export.error(
            f"It has boxes, and the COCO export beside it has outlines. Set {option('coco_shapes')} to bbox to compare "
            "boxes with boxes, or to segmentation",
            "ambiguous",
        )
    for at, result in enumerate(results, 1):
        export.place, image, category = f"result {at}", name_of(result["image_id"]), name_of(result["category_id"])
        if image not in works:
            works[image] = _start(export, result, listings)
            works[image].place = f"image {image}"
        if category not in labels:
            named = _meaning(export, categories, category, "category") or category
            labels[category] = int(category) - offset if offset is not None and category.isdecimal() else named
        add_annotation(export, works[image], result, labels[category], at)


def _read(export: Export, document: Any) -> None:
    """Its ids refer to exports that may be read later."""
    export.defer(lambda: _read_results(export, document))


FORMAT = Format("json", _recognises, _read, lists_images=False)
