"""Settles what it means that a labeler left no trace on an image: they never saw it, or they drew nothing."""

from itertools import groupby

import numpy as np

from rotiou_service.exports.export import Export
from rotiou_service.exports.option_values import for_export, names_export
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import counted, file_error, some
from rotiou_service.options import option

# By image, then by labeler. One annotation is several works only for DOTA's detections, which have a file a class.
Images = dict[str, dict[str, list[Work]]]


def _question(export: Export, finding: str) -> Exception:
    message = (
        f"{finding}. Set {option('missing_files')} to unseen if this labeler never saw such images, or to empty if "
        f"they drew nothing on them; for this export alone, write {export.name}=unseen or {export.name}=empty"
    )
    return file_error(export.file, "", message, "ambiguous")


def _looks_unfinished(blanks: list[bool]) -> bool:
    """Of the images that others drew on, in the export's order: half are blank, or its end, or a long stretch."""
    longest = max((len(list(run)) for is_blank, run in groupby(blanks) if is_blank), default=0)
    return sum(blanks) >= 2 and (
        2 * sum(blanks) >= len(blanks) or all(blanks[-2:]) or longest >= max(3, len(blanks) / 5)
    )


def _ask_about_blanks(export: Export, names: list[str], drawn: set[str]) -> None:
    listed = [(work, name) for work, name in zip(export.works, names, strict=True) if name in drawn]
    if export.frames_listed:
        listed.sort(key=lambda pair: (pair[1].rpartition("/")[0], pair[0].frame or 0))
    if _looks_unfinished([not work.is_answer for work, _ in listed]):
        blank = [name for work, name in listed if not work.is_answer]
        raise _question(
            export,
            f"It lists {counted(len(blank), 'image')} without any shape where others drew some ({some(blank)}), as "
            "an unfinished job or a ground-truth job does",
        )


def _settle_unlisted(export: Export, images: Images, missing: str | None) -> None:
    labelers = {work.labeler for work in export.works} or {export.name}
    # An export that names its own labelers also says who was given which image, unless the option is about it alone.
    is_meant = labelers == {export.name} or names_export(export.reading.options, "missing_files", export.name)
    if export.lists_images and (missing is None or not is_meant):
        return
    for labeler in sorted(labelers):
        lacking = [image for image, by_labeler in images.items() if by_labeler and labeler not in by_labeler]
        if lacking and missing is None:
            raise _question(export, f"It has nothing for {some(lacking)}, which others labeled")
        if lacking and export.lists_images:
            export.reading.note(
                f"{export.file} does not list {some(lacking)}, which count as left empty, as {option('missing_files')} "
                f"says. If they were no part of its job, add ;{export.name}=unseen to that option."
            )
        if len(export.reading.works) + export.reading.filled + len(lacking) > export.reading.max_boxes:
            raise export.reading.over_limit("annotations")
        export.reading.filled += len(lacking)
        for image in lacking:
            images[image][labeler] = []


def settle_missing(exports: list[Export], names: list[list[str]], images: Images) -> None:
    reading = exports[0].reading
    choices = [for_export(reading.options, "missing_files", export.name) for export in exports]
    has_shapes = np.zeros(len(reading.works), np.bool_)
    has_shapes[np.asarray(reading.shapes.owners)] = True
    drawn = {
        name
        for export, own in zip(exports, names, strict=True)
        for work, name in zip(export.works, own, strict=True)
        if has_shapes[work.number]
    }
    for export, own, missing in zip(exports, names, choices, strict=True):
        if missing is None and not reading.as_detections and not all(work.is_answer for work in export.works):
            _ask_about_blanks(export, own, drawn)
        elif missing == "unseen":
            for work, name in zip(export.works, own, strict=True):
                if not work.is_answer:
                    del images[name][work.labeler]
    for export, missing in zip(exports, choices, strict=True):
        if missing is None and reading.as_detections:
            missing = "unseen" if export.works else "empty"  # A model that found nothing at all is still scored.
        if missing != "unseen":
            _settle_unlisted(export, images, missing)
