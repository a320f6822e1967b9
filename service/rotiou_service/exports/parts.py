"""Reads Parquet in parts: an index of who saw which image is made here, and each part then reads its own rows."""

import os
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rotiou import InputError, Ints, Parts, Table, collector_paused, digest_of, offsets_of, results_of
from rotiou_service.exports.assembly import assemble
from rotiou_service.exports.classes import name_classes
from rotiou_service.exports.export import Export
from rotiou_service.exports.files import File, split_suffix
from rotiou_service.exports.formats.parquet import count_rows, read_images
from rotiou_service.exports.missing import Images
from rotiou_service.exports.reading import Reading, Skipped, Stretch
from rotiou_service.exports.recognition import FaultsExplained
from rotiou_service.exports.sources import Source
from rotiou_service.exports.values import file_error
from rotiou_service.options import ReadOptions

# Up to so many rows, one process reads a project whole, which is quicker and takes about 400 MB.
MOST_ROWS_WHOLE = 3_000_000
PART_ROWS = 1 << 19


class _Share(NamedTuple):
    """What one file holds of a part."""

    export: str
    columns: str | None
    file: File
    rows: list[range]
    images: dict[str, str]
    """From the file's name for each to the project's."""


class _Remarks(NamedTuple):
    skipped: list[Skipped]
    unscaled: list[str]
    drawn: int
    classes: list[tuple[str, list[str | int]]]
    """By the name of the export."""


@dataclass
class _Part:
    """All that a worker needs in order to read some whole images."""

    options: ReadOptions
    text_attributes: set[str]
    viewers: dict[str, list[str]]
    shares: dict[str, _Share]

    @collector_paused()
    def _read(self) -> tuple[Table, _Remarks]:
        # Whether exports have classes in common is asked of the whole project.
        options = replace(self.options, classes=self.options.classes or "compare")
        reading = Reading(options, text_attributes=set(self.text_attributes))
        images: Images = {image: {labeler: [] for labeler in own} for image, own in self.viewers.items()}
        for share in self.shares.values():
            export = Export(share.export, reading, share.columns, share.file.name, split_suffix(share.file.path)[0])
            export.kind = "parquet"
            _check_unchanged(share.file)
            with FaultsExplained(export):
                read_images(export, share.file, share.rows, share.images)
                for work in export.works:
                    images[share.images[work.image]][work.labeler].append(work)
            reading.exports.append(export)
        table, unscaled = assemble(reading, images, name_classes(reading)[0])
        classes = [(export.name, list(export.label_codes)) for export in reading.exports]
        reading.exports.clear()  # They and the reading refer to each other, which would keep its columns alive.
        return table, _Remarks(reading.skipped, unscaled, int((~table.ignore).sum()), classes)

    def table(self) -> Table:
        return self._read()[0]

    def survey(self) -> tuple[Table, _Remarks]:
        table, remarks = self._read()
        return digest_of(table), remarks


def _check_unchanged(file: File) -> None:
    path = str(file.on_disk)
    if not os.path.isfile(path) or os.path.getsize(path) != file.size:
        message = f"It has changed while it was read, or a worker of the cluster does not have it at {path}"
        raise file_error(file.name, "", message)


def suits_parts(sources: list[Source], reading: Reading, client: Any) -> bool:
    """Whether all is Parquet on disk, and either large or meant for a cluster."""
    files = [file for source in sources for file in source.files]
    others = [file for file in files if not (file.on_disk and split_suffix(file.path)[1] == ".parquet")]
    if client is not None and others:
        raise InputError(("cluster",), f"A cluster reads only Parquet files, outside zips; {others[0].name} is not one")
    if client is not None or others:
        return not others
    return sum(count_rows(Export("", reading, file=file.name), file) for file in files) > MOST_ROWS_WHOLE


def _first_images(rows: Ints, cheap: Ints) -> list[int]:
    """Where each part starts, from the rows of each image. One of the `cheap` starts is taken where it is near."""
    before, firsts = offsets_of(rows), [0]
    while True:
        aim = before[firsts[-1]] + PART_ROWS
        gaps = before[cheap] - aim
        near = np.flatnonzero((gaps > -PART_ROWS / 2) & (gaps < PART_ROWS / 4))
        first = cheap[near[np.argmin(np.abs(gaps[near]))]] if len(near) else np.searchsorted(before, aim)
        if first >= len(rows):
            return firsts
        firsts.append(int(first))


def _split(reading: Reading, index: list[Stretch], images: Images) -> list[_Part]:
    """Images stay in the project's order, wherever their rows lie."""
    names, image_of_work, rows = list(images), np.zeros(len(reading.works), np.int64), np.zeros(len(images), np.int64)
    for at, by_labeler in enumerate(images.values()):
        for work in chain.from_iterable(by_labeler.values()):
            image_of_work[work.number] = at
    for stretch in index:
        np.add.at(rows, image_of_work[stretch.works], stretch.counts)
    cheap = [image_of_work[stretch.works].max() + 1 for stretch in index if stretch.ends_group]
    firsts = _first_images(rows, np.array(cheap, np.int64))
    part_of_image = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(rows)))
    parts = [_Part(reading.options, reading.text_attributes, {}, {}) for _ in firsts]
    for name, at in zip(names, part_of_image.tolist(), strict=True):
        parts[at].viewers[name] = list(images[name])
    for export, file, span, works, _, _ in index:
        # A worker has a working folder of its own.
        file, own = file._replace(on_disk=os.path.abspath(str(file.on_disk))), part_of_image[image_of_work[works]]
        for at in np.unique(own).tolist():
            key = f"{export.name}/{file.name}"
            share = parts[at].shares.setdefault(key, _Share(export.name, export.columns, file, [], {}))
            share.rows.append(span)
            for number in works[own == at].tolist():
                share.images[reading.works[number].image] = names[image_of_work[number]]
    return parts


def surveyed(reading: Reading, index: list[Stretch], images: Images, client: Any) -> tuple[Parts, list[str], int]:
    """Reads each part once, and tells `reading` their classes and what they skipped.

    Also returns the images whose shapes are still fractions, and the count of shapes that are not flagged.
    """
    parts, digests, unscaled, drawn = _split(reading, index, images), [], [], 0
    exports = {export.name: export for export in reading.exports}
    for digest, remarks in results_of([part.survey for part in parts], client):
        digests.append(digest)
        reading.skipped += remarks.skipped
        unscaled += remarks.unscaled
        drawn += remarks.drawn
        for name, labels in remarks.classes:
            for label in labels:
                exports[name].label_code(label)
    return Parts.of_digests([part.table for part in parts], digests, client), unscaled, drawn
