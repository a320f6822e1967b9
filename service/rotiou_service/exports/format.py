"""What a module of `formats` declares, and what its writer is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from rotiou_service.exports.export import Export
from rotiou_service.exports.image_names import file_name, image_path, is_picture, without_extension
from rotiou_service.exports.outlines import rings_of
from rotiou_service.exports.reading import Dialect, Work
from rotiou_service.exports.values import Size
from rotiou_service.options import ConsensusOptions

Syntax = Literal["json", "xml", "text", "parquet"]

# Stands in what is written, so that a later run may replace the file.
SIGNATURE = "rotiou consensus"
REVIEW = "review"
ANY_SHAPE = {format: format for format in ("opencv", "quad", "polygon", "geojson")}


class Drawn(NamedTuple):
    """A fused object."""

    format: str
    row: Any
    label: str
    score: float
    """The share of the image's labelers who drew it with this class."""
    review: bool
    attributes: Mapping[str, Any]

    def parts(self) -> list[list[list[float]]]:
        """Of an outline: each part's rings, of which the first is its shell."""
        return rings_of(self.row) if self.format == "geojson" else [[self.row]]


class Picture(NamedTuple):
    id: str
    size: Size | None
    works: list[Work]
    objects: list[Drawn]

    def work_of(self, kind: str) -> Work | None:
        return next((work for work in self.works if work.kind == kind), None)

    def own_name(self, kind: str) -> str:
        """As an export of this kind has it, or else with its extension if any export knows that."""
        if (work := self.work_of(kind)) and not work.part:
            return work.image
        names = [file_name(image_path(work.image)) for work in self.works]
        return self.id + next((PurePosixPath(name).suffix for name in names if is_picture(name)), "")

    def label_file(self, kind: str) -> str:
        """Training finds a label file by its picture's name, hash and all."""
        work = self.work_of(kind)
        stored = without_extension(work.image.rpartition("/")[2]) if work else ""
        folder, slash, name = self.id.rpartition("/")
        return f"{folder}{slash}{stored if file_name(stored) == name else name}.txt"


@dataclass
class Writing:
    pictures: list[Picture]
    options: ConsensusOptions
    class_names: dict[str, str]
    """By YOLO's class number."""
    text_attributes: list[str]
    dialect: Dialect
    warnings: list[str] = field(default_factory=list)

    def classes(self) -> list[str]:
        """Those that came with numbers keep their places. Others follow, sorted."""
        known = [self.class_names[str(at)] for at in range(len(self.class_names)) if str(at) in self.class_names]
        return known + sorted({one.label for picture in self.pictures for one in picture.objects}.difference(known))


class Writer(NamedTuple):
    name: str
    write: Callable[[Writing], bytes | dict[str, bytes]]
    """A file's content, or a folder's files by their paths."""
    formats: Mapping[str, str]
    """For each format of fused shapes that it can hold, the one in which it wants them."""
    needs_size: bool = False
    suffix: str | None = None
    """None for a folder."""
    media_type: str = "application/zip"
    wrote: Callable[[bytes, bytes], bool] | None = None
    """Whether it wrote the file that starts and ends so."""
    write_in_turn: Callable[[Iterable[Writing]], bytes] | None = None
    """One file from some pictures at a time, if none has shapes with holes or several parts."""


class Format(NamedTuple):
    syntax: Syntax
    recognises: Callable[[Export, Any], bool]
    read: Callable[[Export, Any], None]
    lists_images: bool = True
    """Otherwise an image without shapes may leave no trace."""
    writer: Writer | None = None
