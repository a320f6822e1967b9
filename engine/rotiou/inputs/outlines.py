"""The checked rows of the formats `polygon` and `geojson`, whose lengths differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Flags, Floats, Ints, as_floats, offsets_of, ranges_of


@dataclass(frozen=True, slots=True, eq=False)
class Outlines:
    """Shapes as flat points with offsets. Each `first_` column holds where each group starts, and then the count.

    They are read like a list: by `len`, an index, a slice or an array of indices. Every call takes them as boxes.
    Make them with `from_flat` or `rotiou.checked_rows`, which check what the constructor trusts.
    """

    points: Floats
    """A (P, 2) array. A ring may or may not repeat its first point."""
    first_point: Ints
    """By ring."""
    holes: Flags
    """By ring. A ring that is no hole starts a part, and the holes after it belong to that part."""
    first_ring: Ints
    """By shape."""
    format: str = "polygon"
    """How `tolist` writes them. A `polygon` has one ring."""

    @classmethod
    def of_rings(cls, points: Floats, first_point: Ints, format: str = "polygon") -> Outlines:
        """One ring a shape, from arrays that are known to be right."""
        count = len(first_point) - 1
        return cls(points, first_point, np.zeros(count, np.bool_), np.arange(count + 1), format)

    @classmethod
    def from_flat(cls, numbers: ArrayLike, offsets: ArrayLike, loc: Location = ("boxes",)) -> Outlines:
        """Polygons from all their numbers in a row: polygon i is numbers[offsets[i] : offsets[i + 1]]."""
        flat, starts = as_floats(numbers), np.asarray(offsets)
        if flat is None or flat.ndim != 1:
            raise InputError(loc, "Expected a flat list of numbers", "box_type")
        is_list = starts.ndim == 1 and starts.dtype.kind in "iu" and len(starts)
        if not is_list or starts[0] != 0 or starts[-1] != len(flat) or (starts[1:] < starts[:-1]).any():
            raise InputError(loc, f"Expected offsets that rise from 0 to {len(flat)}, the count of numbers")
        if (starts & 1).any():
            index = int(np.argmax(starts & 1)) - 1
            message = f"A polygon has an x and a y for each corner, got {starts[index + 1] - starts[index]} numbers"
            raise InputError((*loc, index), message, "row_length")
        return cls.of_rings(flat.reshape(-1, 2), starts.astype(np.int64) >> 1)

    @classmethod
    def concatenate(cls, parts: Sequence[Outlines]) -> Outlines:
        """The shapes of one or more parts, as `geojson` if any part is."""
        return cls(
            np.concatenate([part.points for part in parts]),
            offsets_of(np.concatenate([np.diff(part.first_point) for part in parts])),
            np.concatenate([part.holes for part in parts]),
            offsets_of(np.concatenate([np.diff(part.first_ring) for part in parts])),
            "geojson" if any(part.format == "geojson" for part in parts) else "polygon",
        )

    @property
    def shape_starts(self) -> Ints:
        """The first point of each shape, and then the count."""
        return self.first_point[self.first_ring]

    @property
    def arrays(self) -> tuple[Floats, Ints, Flags, Ints]:
        return self.points, self.first_point, self.holes, self.first_ring

    def shape_of_points(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.shape_starts))

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest x and y of each shape, which must have points, as two (N, 2) arrays."""
        starts = self.shape_starts[:-1]
        return np.minimum.reduceat(self.points, starts), np.maximum.reduceat(self.points, starts)

    def with_rings(self, kept: Flags) -> Outlines:
        """The same shapes with only some of their rings."""
        points, first_point = ranges_of(self.first_point[:-1][kept], self.first_point[1:][kept])
        first_ring = offsets_of(kept)[self.first_ring]
        return Outlines(self.points[points], first_point, self.holes[kept], first_ring, self.format)

    def opened(self) -> Outlines:
        """The same, without the last point of any ring where it only repeats the first."""
        first, stop = self.first_point[:-1], self.first_point[1:]
        closed = (self.points[first] == self.points[stop - 1]).all(axis=1) & (stop - first > 3)
        points, first_point = ranges_of(first, stop - closed)
        return replace(self, points=self.points[points], first_point=first_point)

    def __len__(self) -> int:
        return len(self.first_ring) - 1

    @overload
    def __getitem__(self, which: int) -> Any: ...
    @overload
    def __getitem__(self, which: slice | Ints | Flags | Sequence[int]) -> Outlines: ...
    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int | np.integer):
            index = range(len(self))[which]
            return self._run(index, index + 1).tolist()[0]
        if isinstance(which, slice) and which.step in (None, 1):
            start, stop, _ = which.indices(len(self))
            return self._run(start, max(start, stop))
        rings, first_ring = ranges_of(self.first_ring[:-1][which], self.first_ring[1:][which])
        points, first_point = ranges_of(self.first_point[rings], self.first_point[rings + 1])
        return Outlines(self.points.take(points, axis=0), first_point, self.holes[rings], first_ring, self.format)

    def _run(self, start: int, stop: int) -> Outlines:
        first_ring = self.first_ring[start : stop + 1]
        first_point = self.first_point[first_ring[0] : first_ring[-1] + 1]
        points, holes = self.points[first_point[0] : first_point[-1]], self.holes[first_ring[0] : first_ring[-1]]
        return Outlines(points, first_point - first_point[0], holes, first_ring - first_ring[0], self.format)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def replaced(self, indices: Ints, others: Outlines) -> Outlines:
        """The same, with `others` in place of the shapes at `indices`."""
        order = np.arange(len(self))
        order[indices] = len(self) + np.arange(len(others))
        return Outlines.concatenate([self, others])[order]

    def tolist(self) -> list[Any]:
        """A flat list of numbers for each `polygon`; a Polygon or MultiPolygon with closed rings for `geojson`."""
        if self.format == "polygon":
            numbers = self.points.ravel().tolist()
            return [numbers[start:stop] for start, stop in pairwise((2 * self.first_point).tolist())]
        points, holes = self.points.tolist(), self.holes.tolist()
        rings = [_closed(points[start:stop]) for start, stop in pairwise(self.first_point.tolist())]
        return [_geometry(rings[start:stop], holes[start:stop]) for start, stop in pairwise(self.first_ring.tolist())]


def _closed(ring: list[list[float]]) -> list[list[float]]:
    return [*ring, list(ring[0])] if ring and (ring[0] != ring[-1] or len(ring) == 3) else ring


def _geometry(rings: list[Any], holes: list[bool]) -> dict[str, Any]:
    parts: list[list[Any]] = []
    for ring, is_hole in zip(rings, holes, strict=True):
        if not is_hole:
            parts.append([])
        parts[-1].append(ring)
    if len(parts) == 1:
        return {"type": "Polygon", "coordinates": parts[0]}
    return {"type": "MultiPolygon", "coordinates": parts}


def concatenate_rows(parts: Sequence[Any]) -> Any:
    """The checked rows of one format, one part after another."""
    return Outlines.concatenate(parts) if isinstance(parts[0], Outlines) else np.concatenate(parts)
