"""What all the exports of a project share while they are read."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from rotiou import Ints, LimitError
from rotiou_service.exports.shapes import Shapes
from rotiou_service.exports.values import Size
from rotiou_service.options import ReadOptions

if TYPE_CHECKING:
    from rotiou_service.exports.export import Export
    from rotiou_service.exports.files import File
    from rotiou_service.exports.formats.label_studio.tags import Tags, View

_ATTRIBUTES_A_BOX = 32  # For the limit on boxes.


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
    tags: Tags | None = None
    """Of the Label Studio project that `task` is in."""
    view: View | None = None
    is_prediction: bool = False

    def place_of(self, shape: object) -> str:
        return f"{self.place:.200}, shape {shape!s:.80}" if self.place else f"line {shape}"


class Stretch(NamedTuple):
    """Consecutive rows of a Parquet file, the numbers of the works that they belong to, and how many to each."""

    export: Export
    file: File
    rows: range
    works: Ints
    counts: Ints
    ends_group: bool
    """Whether a reader can begin after it without decoding any earlier row."""


@dataclass(slots=True)
class Dialect:
    """What the exports show of their tools' set-up, which a file must follow to go back in."""

    label_studio: Tags | None = None
    """Those of the first export of that tool."""
    is_on_map: bool = False
    map_system: Any = None


@dataclass(slots=True)
class Reading:
    options: ReadOptions
    max_boxes: float = math.inf
    as_detections: bool = False
    exports: list[Export] = field(default_factory=list)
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
    index: list[Stretch] | None = None
    """Where a project is read in parts, Parquet fills this in place of `shapes`."""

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
