"""Finds each image's size, so that one labeler's fractions of it compare with another's pixels."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rotiou import FORMATS, Floats, Ints
from rotiou_service.exports.missing import Images
from rotiou_service.exports.option_values import image_size
from rotiou_service.exports.reading import Reading
from rotiou_service.exports.values import file_error, some
from rotiou_service.options import option

# Where no size is known and every box is a fraction of the image, the image is taken to be this. IoU is unchanged.
UNIT_SIZE = 1.0, 1.0


class Sizes(NamedTuple):
    of_images: Floats
    """Zeros where unknown."""
    of_works: Floats
    unscaled: list[str]
    """The images whose shapes stay fractions."""


def _unscaled(reading: Reading, images: Images, image_of_work: Ints, is_unknown: Any) -> list[str]:
    """Without a size, fractions can meet only fractions, and cannot be turned."""
    in_fractions, owners = np.array([work.in_fractions for work in reading.works]), np.asarray(reading.shapes.owners)
    if not (in_fractions.any() or any(FORMATS[format].whole for format in reading.shapes.rows)):
        return []
    relative, in_pixels, turned = np.zeros((3, len(reading.works)), np.bool_)
    for format, rows in reading.shapes.rows.items():
        own = owners[np.asarray(rows.positions)]
        is_relative = in_fractions[own] | bool(FORMATS[format].whole)
        relative[own[is_relative]], in_pixels[own[~is_relative]] = True, True
        if FORMATS[format].width == 5:
            turned[own[is_relative & (np.abs(np.asarray(rows.numbers)[4::5]) > 0)]] = True
    names, is_kept = list(images), image_of_work >= 0
    relative &= is_kept & is_unknown[image_of_work]
    beside_pixels = np.isin(image_of_work, image_of_work[in_pixels & is_kept])
    for number in np.flatnonzero(relative & (turned | beside_pixels))[:1].tolist():
        work, why = (
            reading.works[number],
            "their angles need it" if turned[number] else "another labeler's are in pixels",
        )
        message = (
            f"These boxes are fractions of the image {names[image_of_work[number]]!r:.80}, whose size no export "
            f"states, and {why}. Set {option('image_size')} to WIDTHxHEIGHT"
        )
        raise file_error(work.file, work.place, message, "ambiguous")
    return [names[at] for at in np.unique(image_of_work[relative]).tolist()]


def stated_sizes(reading: Reading, images: Images) -> tuple[Floats, bool]:
    """Also whether the exports disagree on any, which is noted."""
    default, found, resized = image_size(reading.options) or (0.0, 0.0), [], []
    if not any(work.size for work in reading.works):
        return np.full((len(images), 2), default), False
    for image, by_labeler in images.items():
        stated = [work.size for work in chain.from_iterable(by_labeler.values()) if work.size]
        found.append(stated[0] if stated else default)
        if len(set(stated)) > 1:
            resized.append(image)
    if resized:
        reading.note(f"The exports state different sizes for {some(resized)}, so their boxes may not be comparable.")
    return np.array(found).reshape(-1, 2), bool(resized)


def find_sizes(reading: Reading, images: Images, image_of_work: Ints) -> Sizes:
    of_images, resized = stated_sizes(reading, images)
    if not images:
        return Sizes(of_images, np.ones((len(reading.works), 2)), [])
    of_works = np.where(of_images > 0, of_images, UNIT_SIZE)[image_of_work]
    if resized:
        of_works = np.array([work.size or size for work, size in zip(reading.works, of_works.tolist(), strict=True)])
    is_unknown = of_images[:, 0] == 0
    return Sizes(of_images, of_works, _unscaled(reading, images, image_of_work, is_unknown) if is_unknown.any() else [])
