"""What a reader is given: it starts a `Work` for each labeler and image, and adds shapes to it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from rotiou import InputError, LimitError
from rotiou_service.exports.outlines import points_of, rings_of
from rotiou_service.exports.shapes import Shapes
from rotiou_service.exports.values import Json, Size, file_error, name_of, number, size_of
from rotiou_service.options import ReadOptions

# In units of the limit on boxes.
_NUMBERS_A_BOX, _ATTRIBUTES_A_BOX = 16, 32


class Skipped(NamedTuple):
    file: str
    place: str
    what: str
    """A plural, such as "shapes of the type polyline"."""


@dataclass(slots=True)
class Work:
    """One labeler's shapes on one image, as one file holds them."""

    number: int
    file: str
    kind: str
    place: str
    image: str
    labeler: str
    size: Size | None
    is_answer: bool = True
    """False while the export merely lists the image, which does not show that anyone looked at it."""
    in_fractions: bool = False
    part: str = ""
    """The subset or video, within which names and frame numbers may start again."""
    frame: int | None = None
    task: str | None = None
    age: tuple[str, float] | None = None
    """Where a labeler can answer twice, this orders the answers."""

    def place_of(self, shape: object) -> str:
        return f"{self.place:.200}, shape {shape!s:.80}" if self.place else f"line {shape}"


@dataclass(slots=True)
class Dialect:
    """What the exports show of their tools' set-up, which a file must follow to go back in."""

    label_studio_tags: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By type of result, its `from_name` and `to_name`."""
    label_studio_types: dict[str, str] = field(default_factory=dict)
    """By `from_name`, the type of its results."""
    label_studio_key: str | None = None
    """The field of a task's `data` that holds the picture."""
    is_on_map: bool = False
    map_system: Any = None


@dataclass(slots=True)
class Reading:
    """What all the exports of a project share while they are read."""

    options: ReadOptions
    max_boxes: float = math.inf
    exports: list["Export"] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)
    shapes: Shapes = field(default_factory=Shapes)
    spent: float = 0
    cells: int = 0
    filled: int = 0  # Annotations that `missing_files` added.
    skipped: list[Skipped] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)  # Ordered, and each only once.
    aliases: dict[str, str] = field(default_factory=dict)  # From a user's number to the name that they have here.
    loose_class_names: dict[str, str] = field(default_factory=dict)  # From a list that came beside the exports.
    text_attributes: set[str] = field(default_factory=set)
    dialect: Dialect = field(default_factory=Dialect)
    gold: str | None = None

    @property
    def is_limited(self) -> bool:
        return self.max_boxes < math.inf

    def over_limit(self, what: str, each_box: int = 1) -> LimitError:
        most = each_box * self.max_boxes
        return LimitError(f"The files hold more than {most:,} {what}; use the command line for these")

    def spend(self, shapes: float) -> None:
        self.spent += shapes
        if self.spent > self.max_boxes:
            raise self.over_limit("shapes")

    def spend_cells(self, cells: int) -> None:
        self.cells += cells
        if self.cells > _ATTRIBUTES_A_BOX * self.max_boxes:
            raise self.over_limit("values of attributes, counting each attribute for every shape", _ATTRIBUTES_A_BOX)

    def note(self, text: str) -> None:
        self.notes[text] = None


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

    def first_time(self, what: str) -> bool:
        is_first = what not in self.kept
        self.kept.setdefault(what, None)
        return is_first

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
        except (TypeError, ValueError, OverflowError):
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
        self.skip_shape(work, f"shapes of the type {type!s:.40}", id)

    def error(self, message: str, type: str = "value_error") -> InputError:
        return file_error(self.file, self.place, message, type)
