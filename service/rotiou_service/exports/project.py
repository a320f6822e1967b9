"""Reads paths or uploads into one project."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rotiou import InputError, Name, Parts, Table, collector_paused
from rotiou_service.exports.assembly import FORMATS_BY_REACH, assemble
from rotiou_service.exports.classes import name_classes
from rotiou_service.exports.files import Unpacker
from rotiou_service.exports.missing import Images
from rotiou_service.exports.option_values import check_by_export
from rotiou_service.exports.pairing import pair_images
from rotiou_service.exports.parts import suits_parts, surveyed
from rotiou_service.exports.reading import Dialect, Reading, Skipped, Work
from rotiou_service.exports.recognition import finish_reading, read_source
from rotiou_service.exports.sizes import stated_sizes
from rotiou_service.exports.sources import Source, sources_of_paths, sources_of_uploads
from rotiou_service.exports.values import file_error, some
from rotiou_service.label_studio.addresses import is_address, project_address
from rotiou_service.options import ReadOptions

Progress = Callable[[int, int], None]

_PLACES_SHOWN = 10


@dataclass
class Project:
    table: Table
    """In pixels, but for the images in `unscaled`. Each annotation keeps the order of its file."""
    skipped: list[Skipped]
    notes: list[str]
    unscaled: list[str]
    """The images whose boxes are still fractions, because their size is unknown."""
    gold: str | None
    """The labeler that the exports mark as gold."""
    aliases: dict[str, str]
    """From Label Studio's user numbers to labelers, where these are named by address."""
    class_names: dict[str, str]
    """By YOLO's class number."""
    text_attributes: list[str]
    """Those that the exports mark as free text."""
    works: Images
    """Where each annotation came from."""
    dialect: Dialect
    first_labelers: list[str]
    """Those of the first export."""
    first_models: list[str]
    """Those among them whose answers are Label Studio's predictions."""
    links: list[str]
    """The links that were followed to files or folders elsewhere."""
    drawn: int
    """The shapes that are not flagged `ignore`."""
    has_addresses: bool = False
    parts: Parts | None = None
    """Where the shapes were left in their files. `table` is then only their digest."""

    @property
    def format(self) -> str:
        """The simplest that holds every shape: `opencv`, `quad`, `polygon` or `geojson`."""
        return max((str(group.convention["format"]) for group in self.table.groups), key=FORMATS_BY_REACH.index)

    @cached_property
    def images(self) -> list[dict[str, Any]]:
        """The table in nested form, with boxes in `format`."""
        return self.table.nested(self.format)

    def labeler(self, given: str, option: str) -> str:
        """By name, or by Label Studio's number."""
        names = self.table.labeler_names
        found = given if given in names else self.aliases.get(given)
        if found is None or found not in names:
            raise InputError((option,), f"No labeler is called {given!r:.80}; there are {some(names, 10)}")
        return found

    def works_on(self, image: Name, labeler: Name | None = None) -> list[Work]:
        """The labeler's own, or else all those of the image."""
        by_labeler = self.works[str(image)]
        return by_labeler.get(str(labeler)) or [work for own in by_labeler.values() for work in own]

    def task_links(self, image: Name, labeler: Name | None = None) -> list[str]:
        """The pages of those works' tasks, in the Label Studio projects that were read by address."""
        if not self.has_addresses:
            return []
        tasks = ((project_address(work.file), work.task) for work in self.works_on(image, labeler))
        return list(dict.fromkeys(address.task_link(task) for address, task in tasks if address and task))

    def located(self, error: InputError) -> InputError:
        """The same error at its file, if the engine placed it in the table."""
        match error.loc:
            case "images", int(image), "annotations", int(annotation), *_:
                works = list(self.works[str(self.table.image_ids[image])].values())[annotation]
                return file_error(works[0].file, works[0].place, error.msg, error.type) if works else error
        return error

    def warnings(self) -> Iterator[str]:
        by_cause: dict[str, list[Skipped]] = {}
        for one in self.skipped:
            by_cause.setdefault(one.what, []).append(one)
        for what, all in by_cause.items():
            places = [f"{one.file}, {one.place}".removesuffix(", ") for one in all[:_PLACES_SHOWN]]
            more = [f"and {len(all) - len(places):,} more"] if len(all) > len(places) else []
            yield f"Skipped {what} ({len(all):,}): {'; '.join(places + more)}."
        yield from self.notes


def _read(sources: list[Source], reading: Reading, progress: Progress | None, client: Any = None) -> Project:
    done, total = 0, sum(file.size for source in sources for file in source.files)

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    check_by_export(reading.options, [source.labeler for source in sources])
    for source in sources:
        read_source(source, reading, advance)
    if not reading.exports:
        raise InputError(("files",), "Give at least one export: a file, a folder or a zip", "missing")
    finish_reading(reading)
    images = pair_images(reading)
    if reading.index is None:
        label_names, class_names = name_classes(reading)
        table, unscaled = assemble(reading, images, label_names)
        parts, drawn = None, int((~table.ignore).sum())
    else:
        parts, unscaled, drawn = surveyed(reading, reading.index, images, client)
        table, class_names = parts.digest, name_classes(reading)[1]
        stated_sizes(reading, images)  # For its note, which is about all the images.
    first = reading.exports[0]
    first_labelers = sorted(({work.labeler for work in first.works} or {first.name}) & {*table.labeler_names})
    reading.exports.clear()  # They and the reading refer to each other, which would keep its columns alive.
    return Project(
        table=table,
        skipped=reading.skipped,
        notes=list(reading.notes),
        unscaled=unscaled,
        gold=reading.gold,
        aliases=reading.aliases,
        class_names=class_names,
        text_attributes=sorted(reading.text_attributes.intersection(table.attributes or ())),
        works=images,
        dialect=reading.dialect,
        first_labelers=first_labelers,
        first_models=sorted({work.labeler for work in first.works if work.is_prediction}),
        links=[link for source in sources for link in source.links],
        drawn=drawn,
        parts=parts,
        has_addresses=any(is_address(source.name) for source in sources),
    )


@collector_paused()
def read_paths(
    paths: Sequence[str | Path | Source],
    options: ReadOptions,
    progress: Progress | None = None,
    *,
    as_detections: bool = False,
    in_parts: bool = False,
    client: Any = None,
) -> Project:
    """Each path is a file, a folder or a zip. `progress` is told the bytes read so far, and their total.

    With `as_detections`, the exports are a truth and its detectors, who found nothing where they list nothing.
    With `in_parts`, large Parquet is left in its files, for `score_project` and `fuse_project` to read a part at a
    time. With a Dask `client`, Parquet of any size is, and the cluster's workers read it.
    """
    with ExitStack() as stack:
        sources = sources_of_paths(paths, Unpacker(stack, options))
        reading = Reading(options, as_detections=as_detections)
        if (in_parts or client is not None) and suits_parts(sources, reading, client):
            reading.index = []
        return _read(sources, reading, progress, client)


@collector_paused()
def read_uploads(
    uploads: list[tuple[str, bytes]],
    options: ReadOptions,
    max_bytes: int,
    max_boxes: int,
    *,
    as_detections: bool = False,
) -> Project:
    """Uploads whose names begin with the same folder are one export. `max_bytes` bounds what all zips unpack to."""
    with ExitStack() as stack:
        sources = sources_of_uploads(uploads, Unpacker(stack, options, max_bytes))
        return _read(sources, Reading(options, max_boxes, as_detections), None)
