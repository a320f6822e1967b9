"""What the viewer draws, as flat columns: images, their layers, and the layers' shapes."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rotiou import FORMATS, Ints, Name, Table, ranges_of
from rotiou_service.report.pictures import embed_pictures
from rotiou_service.report.rings import packed_rings

Links = Callable[[Name], list[str]]  # From an image to the pages of its Label Studio tasks.


class Selection(NamedTuple):
    """The part of a table that a page holds. A layer is one owner's shapes on one image."""

    owners: Sequence[Name]
    images: Ints
    """Places in the table, in the page's order."""
    first_layer: Ints
    owner: Ints
    """By layer."""
    first_shape: Ints
    shapes: Ints
    """Places in the table."""
    ids: Sequence[Name] | None
    """By chosen shape. None names each by its index in its layer."""


def whole_images(table: Table, image_ids: Sequence[Name]) -> Selection:
    """Everything on those images, with a layer for each annotation."""
    place = {name: image for image, name in enumerate(table.image_ids)}
    images = np.array([place[name] for name in image_ids], np.int64)
    annotations, first_layer = ranges_of(table.first_annotation[images], table.first_annotation[images + 1])
    shapes, first_shape = ranges_of(table.first_shape[annotations], table.first_shape[annotations + 1])
    ids = None if table.ids is None else _taken(table.ids, shapes)
    return Selection(table.labeler_names, images, first_layer, table.labeler[annotations], first_shape, shapes, ids)


def as_text(value: Any) -> str | None:
    """Names and values become text, because JavaScript would round a long integer."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else str(value)


def _taken(column: Sequence[Any], shapes: Ints) -> list[Any]:
    return list(map(column.__getitem__, shapes.tolist()))


def _digits(flags: Any) -> str:
    """A "0" or a "1" for each flag, but for the zeros at the end."""
    return (np.asarray(flags, np.uint8) + ord("0")).tobytes().decode().rstrip("0")


def _facing(table: Table) -> Any:
    """Turned rectangles and quads have a heading; upright boxes and polygons have none."""
    faces = np.zeros(len(table.label), np.bool_)
    for group in table.groups:
        own = slice(None) if group.positions is None else group.positions
        faces[own] = FORMATS[group.convention["format"]].width in (5, 8)
    return faces


def _shape_columns(table: Table, shapes: Ints) -> dict[str, Any]:
    scores = None if table.scores is None else table.scores[shapes].tolist()
    return {
        "labels": list(map(as_text, table.label_names)),
        "label": table.label[shapes].tolist(),
        "ignored": _digits(table.ignore[shapes]),
        "faces": _digits(_facing(table)[shapes]),
        "score": scores and [score if math.isfinite(score) else None for score in scores],
        "attributes": {
            name: list(map(as_text, _taken(column, shapes))) for name, column in (table.attributes or {}).items()
        },
    }


def drawing_columns(table: Table, chosen: Selection, pictures: Path | None, links: Links | None) -> dict[str, Any]:
    """Pictures are embedded in the selection's order, for as long as there is room."""
    names = _taken(table.image_ids, chosen.images)
    sizes = np.zeros((len(chosen.images), 2)) if table.image_sizes is None else table.image_sizes[chosen.images]
    return {
        "owners": list(map(str, chosen.owners)),
        "names": list(map(str, names)),
        "size": [size if size[0] else None for size in sizes.tolist()],
        "pictures": None if pictures is None else embed_pictures(table.image_ids, chosen.images.tolist(), pictures),
        "links": {at: own for at, name in enumerate(names) if (own := links(name))} if links else {},
        "first_layer": chosen.first_layer.tolist(),
        "owner": chosen.owner.tolist(),
        "first_shape": chosen.first_shape.tolist(),
        "id": None if chosen.ids is None else list(map(str, chosen.ids)),
        **_shape_columns(table, chosen.shapes),
        **packed_rings(table.rows_as("geojson", chosen.shapes), chosen.first_shape[chosen.first_layer]),
    }
