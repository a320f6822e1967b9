"""The shapes among an annotation's results."""

from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any

from rotiou_service.exports.export import Export
from rotiou_service.exports.formats.cvat_rest import LONGEST_TRACK
from rotiou_service.exports.formats.label_studio.tags import Tags
from rotiou_service.exports.option_values import image_size
from rotiou_service.exports.outlines import between, bounds_of_brush, ellipse
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, number
from rotiou_service.options import option

ROW = "x", "y", "width", "height", "rotation"

_GEOMETRY = frozenset({"x", "points", "rle", "sequence", "vertices", "imageDataURL"})
_ENTRIES = "choices", "number", "rating", "taxonomy", "datetime"
_row, _value, _id, _classes = itemgetter(*ROW), itemgetter("value"), itemgetter("id"), itemgetter("rectanglelabels")


def is_region(value: Any) -> bool:
    return isinstance(value, dict) and not _GEOMETRY.isdisjoint(value)


def tags_of(export: Export) -> Tags:
    if "label_studio" not in export.kept:
        export.kept["label_studio"] = Tags()
    tags: Tags = export.kept["label_studio"]
    return tags


def _row_of(value: Json) -> list[Any]:
    return [*map(value.get, ROW[:4]), value.get("rotation") or 0]


def _add_plain(export: Export, work: Work, results: list[Json]) -> bool:
    """The usual annotation, a column at a time: each result is a whole rectangle with one class."""
    try:
        values, ids = list(map(_value, results)), list(map(_id, results))
        numbers, labels = list(chain.from_iterable(map(_row, values))), [name for (name,) in map(_classes, values)]
        if len(set(ids)) < len(ids) or any("score" in result for result in results):
            return False
        export.add_plain(work, "label_studio", numbers, labels, ids)
    except KeyError, TypeError, ValueError, OverflowError:
        return False
    if work.tags and not work.tags.regions[results[0].get("to_name"), "rectangle"].keys() >= set(labels):
        for label, result in zip(labels, results, strict=True):
            work.tags.note_region("rectangle", label, [result])
    return True


def _regions(results: list[Json]) -> Iterator[tuple[Any, list[Json]]]:
    """The results of one region share its id, and most repeat its geometry. Imported regions can share only the id."""
    regions: dict[tuple[Any, str], list[Json]] = {}
    bare: dict[Any, list[Json]] = {}
    for at, result in enumerate(results, 1):
        if is_region(value := result["value"]):
            geometry = repr([number(value.get(name) or 0) for name in ROW] + [value.get("points")])
            regions.setdefault((result.get("id") or f"#{at}", geometry), []).append(result)
        else:
            bare.setdefault(result["id"], []).append(result)
    return ((id, siblings + bare.get(id, [])) for (id, _), siblings in regions.items())


def _entered(export: Export, siblings: list[Json]) -> tuple[str, Any, Json]:
    """A region's class, its score, and its attributes by the names of their tags."""
    classes, attributes, tags = set[str](), dict[str, Any](), tags_of(export)
    for result in siblings:
        name = str(result.get("from_name") or result.get("type"))
        for key, entry in result["value"].items():
            if key.endswith("labels") and entry:
                classes.update(map(str, entry if isinstance(entry, list) else [entry]))
            elif key == "text":
                attributes[name] = "\n".join(map(str, entry)) if isinstance(entry, list) else entry
                export.reading.text_attributes.add(name)
                tags.note_attribute(name, "textarea", entry)
            elif key in _ENTRIES:
                attributes[name] = ["/".join(path) for path in entry] if key == "taxonomy" else entry
                tags.note_attribute(name, key, entry, attributes[name])
    score = next((result["score"] for result in siblings if result.get("score") is not None), None)
    return "+".join(sorted(classes)), score, attributes


def _add_region(export: Export, work: Work, id: Any, siblings: list[Json]) -> None:
    value, (label, score, attributes) = siblings[0]["value"], _entered(export, siblings)
    rest, size = (label, id, False, score, attributes), work.size or image_size(export.reading.options)
    if "height" in value and "x" in value:
        export.add(work, "label_studio", _row_of(value), *rest)
        tags_of(export).note_region("rectangle", label, siblings)
    elif "points" in value:
        export.add_outline(work, [number(part) / 100 for x, y in value["points"] for part in (x, y)], *rest)
        tags_of(export).note_region("polygon", label, siblings)
    elif "radiusX" in value:
        if size is None and number(value.get("rotation") or 0):
            raise export.error(f"A turned ellipse needs the size of its image; set {option('image_size')}", "ambiguous")
        x, y, across, down = (number(value[name]) / 100 for name in ("x", "y", "radiusX", "radiusY"))
        export.add_outline(work, ellipse(x, y, across, down, value.get("rotation"), size or (1, 1)), *rest)
    elif "rle" in value:
        bounds = work.size and bounds_of_brush(value["rle"], int(work.size[0]))
        fractions = (part / side for part, side in zip(bounds or (), 2 * (work.size or ()), strict=False))
        export.add_mask(work, list(fractions) or None, label, id)
    else:
        export.skip_type(work, siblings[0].get("type", "other"), id)


def add_results(export: Export, work: Work, results: list[Json]) -> None:
    if not _add_plain(export, work, results):
        for id, siblings in _regions(results):
            _add_region(export, work, id, siblings)


def _along_sequence(export: Export, value: Json) -> Iterator[tuple[int, list[Any]]]:
    """A box stays from each key frame that is `enabled` to the next, or else to the video's end."""
    keys = sorted(value["sequence"], key=lambda key: key["frame"])
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        first = int(key["frame"])
        yield first, _row_of(key)
        stop = int(following["frame"]) if following else int(value.get("framesCount") or first) + 1
        if key.get("enabled", True):
            if stop - first > LONGEST_TRACK:
                raise export.error(f"A box stays for more than {LONGEST_TRACK:,} frames; check its frame numbers")
            for frame in range(first + 1, stop):
                yield frame, between(_row_of(key), _row_of(following or key), (frame - first) / (stop - first))


def add_video_results(export: Export, on_frame: Callable[[int], Work], results: list[Json]) -> None:
    """Label Studio counts frames from 1, and `on_frame` from 0."""
    for id, siblings in _regions(results):
        label, score, attributes = _entered(export, siblings)
        if "sequence" not in siblings[0]["value"]:
            export.skip_type(on_frame(0), siblings[0].get("type", "other"), id)
            continue
        for frame, row in _along_sequence(export, siblings[0]["value"]):
            export.add(on_frame(frame - 1), "label_studio", row, label, id, False, score, attributes)
