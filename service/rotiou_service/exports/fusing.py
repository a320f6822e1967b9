"""Fuses a project's shapes, and writes them as files that annotation tools import."""

from collections import defaultdict
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from rotiou import FORMATS, Consensus, FusedObject, InputError, consensus, convert
from rotiou_service.exports.files import zip_of
from rotiou_service.exports.format import REVIEW, Drawn, Picture, Writer, Writing
from rotiou_service.exports.formats import WRITERS
from rotiou_service.exports.project import Project
from rotiou_service.exports.scoring import match_rules
from rotiou_service.exports.sizes import UNIT_SIZE
from rotiou_service.exports.values import Size, counted
from rotiou_service.options import ConsensusOptions, MatchOptions, option

_UNNAMED_CLASS = "object"


@dataclass(frozen=True)
class Fused:
    writer: Writer
    content: bytes | dict[str, bytes]
    """A file, or a folder's files by their paths."""
    wrote: str
    remarks: str
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"Wrote {self.wrote}; {self.remarks}"

    def download(self) -> tuple[bytes, str, str]:
        """The content, its media type and a file name. A folder is zipped."""
        content = self.content if isinstance(self.content, bytes) else zip_of(self.content)
        return content, self.writer.media_type, f"consensus{self.writer.suffix or '.zip'}"


def _sizes(project: Project, fused: Consensus, writer: Writer) -> list[Size | None]:
    """Only YOLO's fractions can be written without a size, and only from fractions."""
    unscaled, known = set(project.unscaled), np.asarray(project.table.image_sizes).tolist()
    for image, (width, _) in zip(fused.images, known, strict=True):
        if image.objects and not width and (writer.name != "yolo_obb" if image.id in unscaled else writer.needs_size):
            message = f"No export states the size of the image {image.id!r:.80}; set {option('image_size')}"
            raise InputError(("image_size",), message, "missing")
    return [(width, height) if width else None for width, height in known]


def _target(format: str, writer: Writer, count: int, writing: Writing) -> str:
    if writing.options.rectangles and format != "opencv":
        return "opencv"
    if format in writer.formats:
        return format
    if "polygon" in writer.formats:
        message = f"{writer.name} cannot hold shapes with holes or several parts"
        raise InputError(("to",), f"{message}; write geojson, or set {option('rectangles')}")
    writing.warnings.append(
        f"{writer.name} has only quads, so {counted(count, 'outline')} became the smallest quad around each."
    )
    return "quad"


def _rows(objects: list[FusedObject], sizes: list[Size], writer: Writer, writing: Writing) -> list[tuple[str, Any]]:
    """Each object's format and row, as the writer wants them."""
    by_format, found = defaultdict(list), list[tuple[str, Any]]([("", None)] * len(objects))
    for at, one in enumerate(objects):
        by_format[one.format].append(at)
    for format, places in by_format.items():
        held, rows = _target(format, writer, len(places), writing), [objects[at].box for at in places]
        fitted: Any = rows if held == format else convert(rows, held, fit=True, format=format)
        wanted = writer.formats[held]
        size = np.array([sizes[at] for at in places]) if FORMATS[wanted].whole else None
        written = convert(fitted, {"format": wanted, "image_size": size}, format=held).tolist()
        for at, row in zip(places, written, strict=True):
            found[at] = wanted, row
    return found


def _add_pictures(writing: Writing, project: Project, fused: Consensus, writer: Writer, gold: str | None) -> None:
    sizes = _sizes(project, fused, writer)
    objects = [one for image in fused.images for one in image.objects]
    of_objects = [size or UNIT_SIZE for image, size in zip(fused.images, sizes, strict=True) for _ in image.objects]
    rows = iter(_rows(objects, of_objects, writer, writing))
    for image, size in zip(fused.images, sizes, strict=True):
        by_labeler, drawn = project.works[str(image.id)], []
        for one in image.objects:
            share = sum(member.label == one.label for member in one.members) / len(by_labeler)
            attributes = {name: value for name, value in one.attributes.items() if name != REVIEW}
            label = str(one.label or _UNNAMED_CLASS)
            drawn.append(Drawn(*next(rows), label, 1.0 if gold in by_labeler else share, one.review, attributes))
        writing.pictures.append(Picture(str(image.id), size, list(chain.from_iterable(by_labeler.values())), drawn))


def draw_consensus(project: Project, options: ConsensusOptions) -> tuple[Writing, str, str]:
    """What the writer of `options.to` is given, how much that is, and remarks on the rest."""
    rules = match_rules(project, **{field.name: getattr(options, field.name) for field in fields(MatchOptions)})
    gold = rules["gold"] = project.gold if options.gold is None else project.labeler(options.gold, "gold")
    fused, writer = consensus(project.parts or project.table, min_votes=options.min_votes, **rules), WRITERS[options.to]
    writing = Writing([], options, project.class_names, project.text_attributes, project.dialect)
    _add_pictures(writing, project, fused, writer, gold)
    objects = [one for image in fused.images for one in image.objects]
    rejected, ignored = (sum(len(getattr(image, name)) for image in fused.images) for name in ("rejected", "ignored"))
    return (
        writing,
        f"{counted(len(objects), 'object')} on {counted(len(fused.images), 'image')}",
        f"{sum(one.review for one in objects):,} to review. "
        f"Left out: {rejected:,} with too few votes, {ignored:,} flagged ignore.",
    )


def fuse_project(project: Project, options: ConsensusOptions) -> Fused:
    writer, (writing, wrote, remarks) = WRITERS[options.to], draw_consensus(project, options)
    content = writer.write(writing)
    return Fused(writer, content, wrote, remarks, [*project.warnings(), *writing.warnings])
