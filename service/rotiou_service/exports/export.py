"""What a reader is given: it starts a `Work` for each labeler and image, and adds shapes to it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from rotiou import InputError
from rotiou_service.exports.outlines import points_of, rings_of
from rotiou_service.exports.reading import Reading, Skipped, Work
from rotiou_service.exports.values import Json, Size, file_error, name_of, number, size_of
from rotiou_service.options import option

_WITHOUT_AREA = re.compile("point|^(poly|multi)?line|skeleton|cuboid|vector", re.IGNORECASE)
_NUMBERS_A_BOX = 16  # For the limit on boxes.


@dataclass(slots=True)
class Export:
    """One path or upload. `file`, `kind` and `place` say where its reader is, for messages."""

    name: str
    reading: Reading
    columns: str | None = None
    file: str = ""
    stem: str = ""
    """The file's path within the export, without its suffix."""
    kind: str = ""
    place: str = ""
    works: list[Work] = field(default_factory=list)
    label_codes: dict[str | int, int] = field(default_factory=dict)
    """An `int` is a position in a list of classes, as YOLO's are."""
    class_names: dict[str, str] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    """The attributes that this export has for every shape, and gives only where they are true."""
    frames_listed: list[tuple[Work, range, bool]] = field(default_factory=list)
    """For each video: a work on it, its frames, and whether a frame without shapes is an answer."""
    lists_images: bool = True  # Otherwise an image without boxes can leave no trace.
    kept: dict[str, Any] = field(default_factory=dict)
    """What a reader keeps for the export's other files, or for other exports."""
    deferred: list[tuple[str, str, Callable[[], None]]] = field(default_factory=list)

    def defer(self, step: Callable[[], None]) -> None:
        """Runs a step once all exports are read."""
        self.deferred.append((self.file, self.kind, step))

    def start(self, image: str, size: Size | None = None, labeler: str | None = None, **more: Any) -> Work:
        works = self.reading.works
        if len(works) >= self.reading.max_boxes:
            raise self.reading.over_limit("annotations")
        work = Work(len(works), self.file, self.kind, self.place, image, labeler or self.name, size, **more)
        works.append(work)
        self.works.append(work)
        return work

    def start_own_image(self, stated: Any, width: Any, height: Any) -> Work:
        """For a file that lies beside its image. Pairing by path or order goes by the label file's own name."""
        image = (str(stated or "").strip() if self.reading.options.pair_by == "name" else "") or self.stem
        self.place = f"image {image}"
        return self.start(image, size_of(width, height))

    def label_code(self, label: str | int) -> int:
        if label not in self.label_codes:
            self.label_codes[label] = self.reading.shapes.label_count
            self.reading.shapes.label_count += 1
        return self.label_codes[label]

    def add(
        self,
        work: Work,
        format: str,
        row: Sequence[Any],
        label: str | int,
        id: Any,
        ignore: bool = False,
        score: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        """A list should hold numbers. Any other `row` may hold them as text."""
        reading = self.reading
        shapes = reading.shapes
        rows, position = shapes.rows[format], len(shapes.owners)
        try:
            rows.numbers.fromlist(row if type(row) is list else list(map(float, row)))
        except TypeError, ValueError, OverflowError:
            rows.numbers.fromlist(list(map(number, row)))
        rows.positions.append(position)
        shapes.owners.append(work.number)
        shapes.labels.append(self.label_codes.get(label) or self.label_code(label))
        shapes.ignore.append(ignore)
        (shapes.ids if len(shapes.ids) == position else shapes.ids_from(position)).append(id)
        if score is not None:
            shapes.scores_from(position).append(number(score))
        if attributes:
            reading.spend_cells(shapes.set_attributes(position, attributes))
        work.is_answer = True
        reading.spent += 1
        if reading.spent > reading.max_boxes:
            raise reading.over_limit("shapes")

    def add_plain(self, work: Work, format: str, numbers: list[float], labels: list[Any], ids: list[Any]) -> None:
        """Shapes with a class and an id alone, a column at a time. Nothing is added if this raises TypeError."""
        shapes, start = self.reading.shapes, len(self.reading.shapes.owners)
        codes = {label: self.label_code(name_of(label)) for label in set(labels)}
        shapes.rows[format].numbers.fromlist(numbers)
        shapes.rows[format].positions.extend(range(start, start + len(ids)))
        shapes.owners.extend(repeat(work.number, len(ids)))
        shapes.labels.extend(map(codes.__getitem__, labels))
        shapes.ignore += bytes(len(ids))
        shapes.ids_from(start).extend(ids)
        self.reading.spend(len(ids))

    def add_outline(self, work: Work, numbers: Sequence[Any], label: str | int, id: Any, *more: Any) -> None:
        """x1, y1, x2, y2 and so on: four corners are a quad, and other counts a polygon. `more` is as for `add`."""
        if len(numbers) > 8 and numbers[:2] == numbers[-2:]:
            numbers = numbers[:-2]
        if len(numbers) == 8:
            self.add(work, "quad", numbers, label, id, *more)
        elif len(numbers) < 6 or len(numbers) % 2:
            self.skip_shape(work, "outlines that are not three or more points", id)
        else:
            self.reading.spend(len(numbers) // _NUMBERS_A_BOX)
            self.reading.shapes.rows["polygon"].lengths.append(len(numbers))
            self.add(work, "polygon", numbers, label, id, *more)

    def add_geometry(self, work: Work, geometry: Json, label: str | int, id: Any, *more: Any) -> None:
        """A GeoJSON Polygon or MultiPolygon. One plain ring is an outline like any other."""
        parts = rings_of(geometry)
        rings = [ring for part in parts for ring in part]
        if len(rings) <= 1:
            ring = rings[0] if rings else []
            self.add_outline(work, ring[:-2] if ring[:2] == ring[-2:] else ring, label, id, *more)
        else:
            self.reading.spend(sum(map(len, rings)) // _NUMBERS_A_BOX)
            coordinates = [list(map(points_of, part)) for part in parts]
            self.reading.shapes.rows["geojson"].geometries.append({"type": "MultiPolygon", "coordinates": coordinates})
            self.add(work, "geojson", (), label, id, *more)

    def add_mask(
        self, work: Work, bounds: Sequence[Any] | None, label: str | int, id: Any, what: str = "masks"
    ) -> None:
        """A mask cannot be scored, so its bounds become a region in which nobody is blamed."""
        if bounds is None:
            self.skip_shape(work, "masks that are empty, or stored elsewhere", id)
        else:
            self.skip_shape(work, f"{what}, whose bounds became ignored regions", id)
            self.add(work, "xyxy", bounds, label, id, True)

    def skip(self, what: str, place: str) -> None:
        self.reading.spend(1)
        self.reading.skipped.append(Skipped(self.file, place, what))

    def skip_shape(self, work: Work, what: str, id: object) -> None:
        work.is_answer = True
        self.skip(what, work.place_of(id))

    def skip_type(self, work: Work, type: object, id: object) -> None:
        """Points and lines have no area to score. A type that is not known may have."""
        if not _WITHOUT_AREA.search(str(type)) and self.reading.options.kind != self.kind:
            message = (
                f"Shapes of the type {type!r:.40} are not known. To skip them, set {option('kind')} to {self.kind}"
            )
            raise file_error(self.file, work.place_of(id), message, "ambiguous")
        self.skip_shape(work, f"shapes of the type {type!s:.40}", id)

    def error(self, message: str, type: str = "value_error") -> InputError:
        return file_error(self.file, self.place, message, type)
