"""Fuses a project's shapes, and writes them as files that annotation tools import."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice
from typing import Any

import numpy as np

from rotiou import FORMATS, FusedImage, FusedObject, InputError, consensus, convert
from rotiou_service.exports.files import zip_of
from rotiou_service.exports.format import REVIEW, Drawn, Picture, Writer, Writing
from rotiou_service.exports.formats import WRITERS
from rotiou_service.exports.project import Project
from rotiou_service.exports.scoring import match_rules
from rotiou_service.exports.sizes import UNIT_SIZE
from rotiou_service.exports.values import Size, counted
from rotiou_service.options import ConsensusOptions, MatchOptions, option

_UNNAMED_CLASS = "object"

IMAGES_A_TURN = 2048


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


def _sizes(images: list[FusedImage], known: list[Size], unscaled: set[str], writer: Writer) -> list[Size | None]:
    """Only YOLO's fractions can be written without a size, and only from fractions."""
    for image, (width, _) in zip(images, known, strict=True):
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


def _add_pictures(
    writing: Writing, project: Project, images: list[FusedImage], sizes: list[Size | None], gold: str | None
) -> None:
    objects = [one for image in images for one in image.objects]
    of_objects = [size or UNIT_SIZE for image, size in zip(images, sizes, strict=True) for _ in image.objects]
    rows = iter(_rows(objects, of_objects, WRITERS[writing.options.to], writing))
    for image, size in zip(images, sizes, strict=True):
        by_labeler, drawn = project.works[str(image.id)], []
        for one in image.objects:
            share = sum(member.label == one.label for member in one.members) / len(by_labeler)
            attributes = {name: value for name, value in one.attributes.items() if name != REVIEW}
            label = str(one.label or _UNNAMED_CLASS)
            drawn.append(Drawn(*next(rows), label, 1.0 if gold in by_labeler else share, one.review, attributes))
        writing.pictures.append(Picture(str(image.id), size, list(chain.from_iterable(by_labeler.values())), drawn))


def _writings(
    project: Project, options: ConsensusOptions, step: int, counts: Counter[str], warnings: list[str]
) -> Iterator[Writing]:
    """One for every `step` images, and at least one. They share `warnings`, and add what they hold to `counts`."""
    rules = match_rules(project, **{field.name: getattr(options, field.name) for field in fields(MatchOptions)})
    gold = rules["gold"] = project.gold if options.gold is None else project.labeler(options.gold, "gold")
    fused = consensus(project.parts or project.table, min_votes=options.min_votes, lazy_images=True, **rules)
    waiting, writer, known = iter(fused.images), WRITERS[options.to], np.asarray(project.table.image_sizes)
    unscaled = set(project.unscaled)
    warnings += fused.warnings
    for start in range(0, len(known) or 1, step):
        images = list(islice(waiting, step))
        writing = Writing([], options, project.class_names, project.text_attributes, project.dialect, warnings)
        sizes = _sizes(images, known[start : start + step].tolist(), unscaled, writer)
        _add_pictures(writing, project, images, sizes, gold)
        counts.update(images=len(images), review=sum(one.review for image in images for one in image.objects))
        for name in "objects", "rejected", "ignored":
            counts[name] += sum(len(getattr(image, name)) for image in images)
        yield writing


def _described(counts: Counter[str]) -> tuple[str, str]:
    return (
        f"{counted(counts['objects'], 'object')} on {counted(counts['images'], 'image')}",
        f"{counts['review']:,} to review. "
        f"Left out: {counts['rejected']:,} with too few votes, {counts['ignored']:,} flagged ignore.",
    )


def draw_consensus(project: Project, options: ConsensusOptions) -> tuple[Writing, str, str]:
    """What the writer of `options.to` is given, how much that is, and remarks on the rest."""
    counts: Counter[str] = Counter()
    (writing,) = _writings(project, options, len(project.table.image_ids) or 1, counts, [])
    return writing, *_described(counts)


def fuse_project(project: Project, options: ConsensusOptions) -> Fused:
    writer, warnings = WRITERS[options.to], list(project.warnings())
    if project.parts and writer.write_in_turn and project.format != "geojson":
        counts: Counter[str] = Counter()
        file = writer.write_in_turn(_writings(project, options, IMAGES_A_TURN, counts, warnings))
        return Fused(writer, file, *_described(counts), warnings)
    writing, wrote, remarks = draw_consensus(project, options)
    content = writer.write(writing)
    return Fused(writer, content, wrote, remarks, [*warnings, *writing.warnings])
