"""GeoJSON. A file is one image, unless its features name theirs."""

from typing import Any

import orjson

from rotiou_service.exports.documents import first_record
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import ANY_SHAPE, REVIEW, SIGNATURE, Drawn, Format, Writer, Writing
from rotiou_service.exports.outlines import points_of, ring_area
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, is_set, name_of, size_of, some, whole

_CLASSES = "class", "label", "classification", "category", "class_name", "classname", "class_id"
_SCORES = "score", "confidence"
_FLAGS = "ignore", "difficult"
_NOT_ATTRIBUTES = frozenset(
    {*_CLASSES, *_SCORES, *_FLAGS, "id", "fid", "objectid", "image", "image_size", "attributes"}
)


def _features(document: Any) -> list[Any] | None:
    """QuPath writes a bare list."""
    if isinstance(document, dict):
        return {"FeatureCollection": document.get("features") or [], "Feature": [document]}.get(
            str(document.get("type"))
        )
    return document if first_record(document).get("type") == "Feature" else None


def _add(export: Export, work: Work, feature: Json, properties: Json, id: Any) -> None:
    label = next((properties[name] for name in _CLASSES if name in properties), None)
    score = next((properties[name] for name in _SCORES if name in properties), None)
    # Fractional numbers are measurements, such as an area, which no labeler entered.
    attributes = {
        name: value
        for name, value in properties.items()
        if name not in _NOT_ATTRIBUTES and isinstance(value, str | int)
    }
    if label is None and (words := [name for name, value in attributes.items() if isinstance(value, str)]):
        export.reading.note(
            f"{export.name} has no property `class` or `label`, so {some(words)} counted as attributes."
        )
    label = name_of(label.get("name") if isinstance(label, dict) else label)
    ignore, geometry = any(is_set(properties.get(name)) for name in _FLAGS), feature["geometry"]
    if geometry["type"] in ("Polygon", "MultiPolygon"):
        export.add_geometry(work, geometry, label, id, ignore, score, attributes | (properties.get("attributes") or {}))
    else:
        export.skip_type(work, geometry["type"], id)


def _note_system(export: Export, document: Any) -> None:
    """Without an image, coordinates are on a map. Its system is kept for writing, and must be everyone's."""
    dialect, system = export.reading.dialect, document.get("crs") if isinstance(document, dict) else None
    dialect.is_on_map = True
    if system and dialect.map_system not in (None, system):
        export.reading.note(f"{export.name} states another `crs` than a file before it; nothing was reprojected.")
    dialect.map_system = dialect.map_system or system


def _read(export: Export, document: Any) -> None:
    works: dict[str, Work] = {}
    for at, feature in enumerate(_features(document) or (), 1):
        properties = {name.lower(): value for name, value in (feature.get("properties") or {}).items()}
        image = name_of(properties.get("image")) or export.stem
        if image not in works:
            export.place = f"image {image}"
            works[image] = export.start(image, size_of(*properties.get("image_size") or (0, 0)))
        export.place = f"feature {at}"
        if feature["geometry"] is not None:
            _add(export, works[image], feature, properties, feature.get("id", at))
        elif "image" not in properties:
            export.skip("features without a geometry", export.place)
    if not works or list(works) == [export.stem]:
        export.lists_images = False
        if not any(work.size for work in works.values()):
            _note_system(export, document)
    if not works:
        export.start(export.stem)


def _closed(ring: list[float], is_hole: bool) -> list[tuple[float, float]]:
    """RFC 7946 sets the winding of outlines and of holes."""
    points = points_of(ring)
    points += points[:1] * (points[0] != points[-1])
    return points[::-1] if (ring_area(ring) < 0) != is_hole else points


def _geometry(one: Drawn) -> Json:
    closed = [[_closed(ring, at > 0) for at, ring in enumerate(part)] for part in one.parts()]
    return (
        {"type": "MultiPolygon", "coordinates": closed} if closed[1:] else {"type": "Polygon", "coordinates": closed[0]}
    )


def _write(writing: Writing) -> bytes:
    """An image without objects has a feature without a geometry."""
    features: list[Json] = []
    for picture in writing.pictures:
        where: Json = {"image": picture.own_name("geojson")}
        if picture.size:
            where["image_size"] = list(map(whole, picture.size))
        for one in picture.objects:
            properties = where | {"class": one.label, "score": one.score, REVIEW: one.review}
            properties |= {"attributes": one.attributes} if one.attributes else {}
            features.append({"type": "Feature", "geometry": _geometry(one), "properties": properties})
        if not picture.objects:
            features.append({"type": "Feature", "geometry": None, "properties": where})
    system = {"crs": writing.dialect.map_system} if writing.dialect.map_system else {}
    document = {"type": "FeatureCollection", "name": SIGNATURE, **system, "features": features}
    return orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE)


def _wrote(start: bytes, end: bytes) -> bool:
    return start.startswith(f'{{"type":"FeatureCollection","name":"{SIGNATURE}"'.encode())


_FORMATS = ANY_SHAPE | {"opencv": "quad"}
_WRITER = Writer("geojson", _write, _FORMATS, False, ".geojson", "application/geo+json", _wrote)
FORMAT = Format("json", lambda export, document: _features(document) is not None, _read, True, _WRITER)
