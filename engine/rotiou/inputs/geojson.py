"""Between `Outlines` and GeoJSON or shapely geometries. Shapely is imported only when it is needed."""

import sys
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Floats, Ints, as_floats, is_list, offsets_of
from rotiou.inputs.outlines import Outlines

# Shapely's number for this type of geometry.
_POLYGON = 3


def _parts(geometry: Any, loc: Location) -> Any:
    """A list of parts, each a list of rings."""
    if type(geometry) is not dict:
        geometry = getattr(geometry, "__geo_interface__", geometry)
    if isinstance(geometry, Mapping) and geometry.get("type") == "Feature":
        geometry = geometry.get("geometry")
    kind = geometry.get("type") if isinstance(geometry, Mapping) else None
    if kind not in ("Polygon", "MultiPolygon"):
        got = f"the type {kind[:40]!r}" if isinstance(kind, str) else type(geometry).__name__
        raise InputError(loc, f"Expected a GeoJSON Polygon or MultiPolygon, got {got}", "box_type")
    parts = [geometry.get("coordinates")] if kind == "Polygon" else geometry.get("coordinates")
    if not (is_list(parts) and all(is_list(part) and all(map(is_list, part)) for part in parts)):
        raise InputError((*loc, "coordinates"), "Expected a list of rings for each polygon", "box_type")
    return parts


def _points(positions: list[Any]) -> Floats | None:
    """A third number is an altitude, which plays no part."""
    points = as_floats(positions) if positions else np.empty((0, 2))
    if points is None and all(map(is_list, positions)):
        points = as_floats([position[:2] for position in positions])
    if points is None or points.ndim != 2 or points.shape[1] < 2:
        return None
    return np.ascontiguousarray(points[:, :2])


def read_geojson(geometries: Any, loc: Location) -> Outlines:
    if not is_list(geometries):
        raise InputError(loc, f"Expected a list of geometries, got {type(geometries).__name__}", "box_type")
    geometries, shapely = list(geometries), sys.modules.get("shapely")
    if shapely and geometries and set(map(type, geometries)) <= {shapely.Polygon, shapely.MultiPolygon}:
        return from_shapely(np.array(geometries))
    rings: list[Any] = []
    holes: list[bool] = []
    first_ring = [0]
    for index, geometry in enumerate(geometries):
        for part in _parts(geometry, (*loc, index)):
            rings.extend(part)
            holes.extend(at > 0 for at in range(len(part)))
        first_ring.append(len(rings))
    points = _points(list(chain.from_iterable(rings)))
    if points is None:
        ring = next((at for at, ring in enumerate(rings) if _points(list(ring)) is None), 0)
        index = int(np.searchsorted(first_ring, ring, "right")) - 1
        raise InputError((*loc, index, "coordinates"), "Expected each ring as a list of [x, y]", "box_type")
    return Outlines(points, offsets_of(list(map(len, rings))), np.array(holes, bool), np.array(first_ring), "geojson")


def _polygons_in(geometries: Any) -> tuple[Any, Ints]:
    """The polygons in shapely geometries of any type, without their lines and points, and the index of each's own."""
    import shapely

    members, owners = shapely.get_parts(geometries, return_index=True)
    parts, member_of = shapely.get_parts(members, return_index=True)
    wanted = (shapely.get_type_id(parts) == _POLYGON) & ~shapely.is_empty(parts)
    return parts[wanted], owners[member_of[wanted]].astype(np.int64)


def from_shapely(geometries: Any) -> Outlines:
    import shapely

    plain = (shapely.get_type_id(geometries) == _POLYGON) & (shapely.get_num_interior_rings(geometries) == 0)
    if (plain & ~shapely.is_empty(geometries)).all():
        # Taking geometries apart copies them, which takes ten times as long as reading their points.
        counts = shapely.get_num_coordinates(geometries).astype(np.int64)
        return Outlines.of_rings(shapely.get_coordinates(geometries), offsets_of(counts), "geojson")
    parts, owners = _polygons_in(geometries)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    first_point = offsets_of(shapely.get_num_coordinates(rings).astype(np.int64))
    first_ring = offsets_of(np.bincount(owners[part_of], minlength=len(geometries)))
    holes = np.diff(part_of, prepend=-1) == 0
    return Outlines(shapely.get_coordinates(rings), first_point, holes, first_ring, "geojson")


def to_shapely(outlines: Outlines) -> Any:
    """An array of MultiPolygons. Every ring must have three points or more."""
    import shapely

    ring_of = np.repeat(np.arange(len(outlines.holes)), np.diff(outlines.first_point))
    shape_of = np.repeat(np.arange(len(outlines)), np.diff(outlines.first_ring))
    rings: Any = shapely.linearrings(outlines.points, indices=ring_of)
    parts: Any = shapely.polygons(rings, indices=np.cumsum(~outlines.holes) - 1)
    empty = np.full(len(outlines), shapely.MultiPolygon(), object)
    return shapely.multipolygons(parts, indices=shape_of[~outlines.holes], out=empty)
