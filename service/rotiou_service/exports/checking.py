"""Checks the shapes in bulk, a format at a time, and brings them into pixels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rotiou import FORMATS, Floats, Ints, Outlines, checked_rows, convert, find_faults
from rotiou_service.exports.reading import Reading, Skipped
from rotiou_service.exports.shapes import Rows

_INVALID = {
    "self_crossing": "quads that cross themselves",
    "negative_size": "boxes with a negative size or reversed corners",
    "finite_number": "boxes with a number that is missing, unreadable or not finite",
    "row_length": "outlines that are not three or more points",
    "too_intricate": "outlines that are too intricate",
}
# The engine's working arrays for so many rows stay in the processor's cache, and small beside the table.
_SLICE = 1 << 15


class Checked(NamedTuple):
    format: str
    """`opencv` for all rectangles, or else `quad`, `polygon` or `geojson`."""
    rows: Any
    positions: Any


class Checker:
    def __init__(self, reading: Reading, sizes_of_works: Floats) -> None:
        self.reading, self.sizes, self.owners = reading, sizes_of_works, np.asarray(reading.shapes.owners)
        self.in_fractions = np.array([work.in_fractions for work in reading.works], np.bool_)

    def _scales(self, positions: Ints) -> Floats:
        owners = self.owners[positions]
        return np.where(self.in_fractions[owners, None], self.sizes[owners], 1.0)

    def _report(self, position: int, what: str) -> None:
        work, ids = self.reading.works[self.owners[position]], self.reading.shapes.ids
        id = ids[position] if position < len(ids) else None
        place = f"image {work.image:.200}" if id is None else work.place_of(id)
        self.reading.skipped.append(Skipped(work.file, place, what))

    def _as_region(self, points: Floats, position: int, what: str) -> Checked:
        """Something is there, though its shape cannot be scored, so nobody is blamed for it."""
        self._report(position, f"{what}, whose bounds became ignored regions")
        self.reading.shapes.ignore[position] = True
        low, high = points.min(axis=0), points.max(axis=0)
        return Checked("opencv", np.array([[*(low + high) / 2, *(high - low), 0.0]]), np.array([position]))

    def _corners_of_invalid(self, row: Floats, format: str, convention: dict[str, Any]) -> Floats:
        if FORMATS[format].shape == "quad":
            points: Floats = row.reshape(4, 2) * convention.get("image_size", 1)
            return points
        mended = row.copy()
        if format in ("xyxy", "cvat"):
            mended[:4] = np.sort(row[:4].reshape(2, 2), axis=0).ravel()
        else:
            mended[:2] += np.minimum(row[2:4], 0) * (format == "xywh")
            mended[2:4] = np.abs(row[2:4])
        corners: Floats = convert([mended], "quad", **convention).reshape(4, 2)
        return corners

    def _slice(self, rows: Floats, positions: Ints, format: str, target: str) -> Iterator[Checked]:
        """The first is the valid rows."""
        known, options = FORMATS[format], self.reading.options
        convention: dict[str, Any] = {"format": format}
        if format == "cxcywha":
            convention |= {"angle_unit": options.angle_unit, "clockwise": options.clockwise}
        sizes = self.sizes[self.owners[positions]] if known.whole else None
        if not known.whole and self.in_fractions.any():
            rows[:, : known.width // 2 * 2] *= np.tile(self._scales(positions), known.width // 2)
        is_valid, regions = np.ones(len(rows), np.bool_), []
        for fault in find_faults(rows, **convention, image_size=sizes):
            is_valid[at := int(fault.loc[1])] = False
            if fault.type == "finite_number":
                self._report(positions[at], _INVALID[fault.type])
            else:
                own = convention if sizes is None else convention | {"image_size": sizes[at]}
                corners = self._corners_of_invalid(rows[at], format, own)
                regions.append(self._as_region(corners, positions[at], _INVALID[fault.type]))
        if not is_valid.all():
            rows, positions, sizes = rows[is_valid], positions[is_valid], None if sizes is None else sizes[is_valid]
        if format != target and len(rows):
            rows = convert(rows, target, **convention, image_size=sizes)
        yield Checked(target, rows, positions)
        yield from regions

    def _boxes(self, format: str, given: Rows) -> Iterator[Checked]:
        """Rows are rewritten in place where their width stays."""
        rows, positions = np.asarray(given.numbers).reshape(-1, FORMATS[format].width), np.asarray(given.positions)
        target = "quad" if FORMATS[format].shape == "quad" else "opencv"
        out, count = rows if rows.shape[1] > 4 else np.empty((len(rows), 5)), 0
        for start in range(0, len(rows), _SLICE):
            valid, *regions = self._slice(
                rows[start : start + _SLICE], positions[start : start + _SLICE], format, target
            )
            if kept := len(valid.rows):
                out[count : count + kept], positions[count : count + kept] = valid.rows, valid.positions
            count += kept
            yield from regions
        yield Checked(target, out[:count], positions[:count])

    def _outlines(self, format: str, given: Rows) -> Iterator[Checked]:
        positions = np.asarray(given.positions)
        if format == "polygon":
            outlines = Outlines.from_flat(np.asarray(given.numbers), np.cumsum([0, *given.lengths]))
            outlines.points[:] *= self._scales(positions)[outlines.shape_of_points()]
        else:
            outlines = checked_rows(given.geometries, "geojson")
        is_valid = np.ones(len(outlines), np.bool_)
        for fault in find_faults(outlines, format=format):
            is_valid[at := int(fault.loc[1])] = False
            if fault.type == "too_intricate":
                yield self._as_region(outlines[at : at + 1].points, positions[at], _INVALID[fault.type])
            else:
                self._report(positions[at], _INVALID.get(fault.type, "outlines that are not valid"))
        yield Checked(format, outlines if is_valid.all() else outlines[is_valid], positions[is_valid])

    def checked(self) -> list[Checked]:
        with np.errstate(over="ignore", invalid="ignore"):  # What overflows is then reported as not finite.
            return [
                part
                for format, rows in self.reading.shapes.rows.items()
                if rows.positions
                for part in (self._boxes if FORMATS[format].width else self._outlines)(format, rows)
                if len(part.positions)
            ]
