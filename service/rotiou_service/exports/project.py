"""Reads paths or uploads into one project, and scores it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rotiou
from rotiou_service.collector import collector_paused
from rotiou_service.exports.boxes import lay_out
from rotiou_service.exports.classes import name_classes
from rotiou_service.exports.files import Source, Unpacker, sources_of_paths, sources_of_uploads
from rotiou_service.exports.options import ReadOptions, option
from rotiou_service.exports.pairing import pair_images, some
from rotiou_service.exports.recognition import read_source
from rotiou_service.exports.records import Reading, Skipped

Progress = Callable[[int, int], None]

_PLACES_SHOWN = 10


@dataclass(slots=True)
class Project:
    images: list[dict[str, Any]]
    """As `rotiou.agreement` takes them, with `image_size` where it is known."""
    format: str
    """Of all boxes: "opencv", or "quad" if some shape is a quad."""
    skipped: list[Skipped]
    notes: list[str]
    unscaled: list[str]
    """The images whose boxes are still fractions, because their size is unknown. All others are in pixels."""
    gold: str | None
    """The labeler that the exports mark as gold."""
    aliases: dict[str, str]
    """From Label Studio's user numbers to labelers, where these are named by address."""
    references: dict[str, dict[str, str]]
    """For each image, how each kind of export refers to it."""
    class_names: dict[str, str]
    """By YOLO's class number."""

    def warnings(self) -> Iterator[str]:
        by_cause: dict[str, list[Skipped]] = {}
        for one in self.skipped:
            by_cause.setdefault(one.what, []).append(one)
        for what, all in by_cause.items():
            places = [f"{one.file}, {one.place}".removesuffix(", ") for one in all[:_PLACES_SHOWN]]
            more = [f"and {len(all) - len(places):,} more"] if len(all) > len(places) else []
            yield f"Skipped {what} ({len(all):,}): {'; '.join(places + more)}."
        yield from self.notes


def _read(sources: list[Source], reading: Reading, progress: Progress | None) -> Project:
    done, total = 0, sum(file.size for source in sources for file in source.files)

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    exports = [export for source in sources if (export := read_source(source, reading, advance))]
    if not exports:
        raise rotiou.InputError(("files",), "Give at least one export: a file, a folder or a zip", "missing")
    table = pair_images(exports, reading)
    class_names = name_classes(exports, reading)
    images, format, unscaled = lay_out(table, reading)
    references = {
        image: {work.kind: work.image for works in by_labeler.values() for work in works}
        for image, by_labeler in table.items()
    }
    notes = list(reading.notes)
    return Project(
        images, format, reading.skipped, notes, unscaled, reading.gold, reading.aliases, references, class_names
    )


@collector_paused()
def read_paths(paths: Sequence[str | Path], options: ReadOptions, progress: Progress | None = None) -> Project:
    """Each path is a file, a folder or a zip. `progress` is told the bytes read so far, and their total."""
    with ExitStack() as stack:
        return _read(sources_of_paths(list(map(Path, paths)), Unpacker(stack)), Reading(options), progress)


@collector_paused()
def read_uploads(uploads: list[tuple[str, bytes]], options: ReadOptions, max_bytes: int, max_boxes: int) -> Project:
    """Uploads whose names begin with the same folder are one export. `max_bytes` bounds what all zips unpack to."""
    with ExitStack() as stack:
        return _read(sources_of_uploads(uploads, Unpacker(stack, max_bytes)), Reading(options, max_boxes), None)


def _gold(project: Project, given: str | None) -> str | None:
    if given is None:
        return project.gold
    labelers = {annotation["labeler"] for image in project.images for annotation in image["annotations"]}
    gold = given if given in labelers else project.aliases.get(given)
    if gold not in labelers:
        raise rotiou.InputError(("gold",), f"No labeler is called {given!r:.80}; there are {some(labelers, 10)}")
    return gold


def score_project(
    project: Project, threshold: float = 0.5, gold: str | None = None, target: float | None = None
) -> rotiou.Agreement:
    """The report's warnings begin with what was skipped or assumed in reading."""
    report = rotiou.agreement(
        project.images, threshold, gold=_gold(project, gold), target=target, format=project.format
    )
    warnings = list(project.warnings())
    if project.gold is not None:
        role = ", which is gold, so only their images count" if report.gold == project.gold else ""
        warnings.append(
            f"Annotations marked ground_truth are scored as the labeler {project.gold!r}{role}. "
            f"Set {option('ground_truth')} to author to score them as anyone else's."
        )
    if project.unscaled:
        for labeler in report.labelers:
            labeler.bias = None
        warnings.append(
            f"bias is undefined: angles and distances need the size of the images. Set {option('image_size')}."
        )
    report.warnings[:0] = warnings
    return report
