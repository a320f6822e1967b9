"""Names each export's images so that the same image, and no other, has the same name in all of them."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from rotiou_service.exports.export import Export
from rotiou_service.exports.image_names import (
    file_name,
    frame_name,
    is_picture,
    path_and_query,
    stored_spellings,
    without_extension,
)
from rotiou_service.exports.reading import Reading, Work
from rotiou_service.exports.values import file_error, some
from rotiou_service.options import option


class _Spellings(NamedTuple):
    path: str
    short: str
    """Without hash or query."""
    long: str
    is_hashed: bool


def _spellings(reference: str, whole_path: bool) -> _Spellings:
    path, query = path_and_query(reference)
    folder, slash, stored = path.rpartition("/")
    own, prefix = file_name(path), folder + slash if whole_path else ""
    short = prefix + without_extension(own)
    long = short if own == stored else prefix + without_extension(stored)
    if query:
        long = f"{long}?{query}"
    # Where the path names no picture, only the query does.
    return _Spellings(path, long if query and not is_picture(path) else short, long, own != stored)


def _has_parts(exports: list[Export], spelled: list[list[_Spellings]]) -> bool:
    """Whether subsets or videos must be told apart: names start again in them, or they are different videos."""
    if len({work.part for export in exports if is_video(export) for work in export.works} - {""}) > 1:
        return True
    for export, own in zip(exports, spelled, strict=True):
        parts: dict[str, str] = {}
        for work, one in zip(export.works, own, strict=True):
            if work.part and parts.setdefault(one.long, work.part) != work.part:
                return True
    return False


def _shared_short_names(spelled: list[list[_Spellings]]) -> set[str]:
    """The short names that stand for several images of one export."""
    shared = set()
    for own in spelled:
        longs: dict[str, str] = {}
        shared |= {one.short for one in own if longs.setdefault(one.short, one.long) != one.long}
    return shared


def _original_names(spelled: list[list[_Spellings]]) -> dict[str, str]:
    """From a name that a tool rewrote on upload to the one name in other exports that it can come from."""
    hashed = {one.short for own in spelled for one in own if one.is_hashed}
    plain = {one.short for own in spelled for one in own if not one.is_hashed} if hashed else set()
    pairs = [(stored, name) for name in plain - hashed for stored in stored_spellings(name) - plain if stored in hashed]
    counts = Counter(stored for stored, _ in pairs)
    return {stored: name for stored, name in pairs if counts[stored] == 1}


def _check_distinct(export: Export, spelled: list[_Spellings], names: list[str], whole_path: bool) -> None:
    paths: dict[str, str] = {}
    for work, one, name in zip(export.works, spelled, names, strict=True):
        if (other := paths.setdefault(name, one.path)) != one.path:
            mend = "Rename one" if whole_path else f"Rename one, or set {option('pair_by')} to path"
            if work.file != export.works[0].file:
                mend += "; but if this holds several labelers, give each one's export as a path of its own"
            message = f"The images {other!r:.200} and {one.path!r:.200} would both be called {name!r:.80}. {mend}"
            raise file_error(work.file, work.place, message, "collision")


def names_by_spelling(exports: list[Export], reading: Reading, whole_path: bool) -> list[list[str]]:
    """The name of each work's image, by export."""
    spell = cache(lambda reference: _spellings(reference, whole_path))
    spelled = [[spell(work.image) for work in export.works] for export in exports]
    has_parts, shared, originals = _has_parts(exports, spelled), _shared_short_names(spelled), _original_names(spelled)
    if unclear := {one.short for own in spelled for one in own if one.short == one.long and one.short in shared}:
        reading.note(
            f"Several images were made from {some(unclear)}, and differ in a hash or a query. They were kept apart, "
            "and none was paired with the plain name."
        )

    def name(work: Work, one: _Spellings) -> str:
        own = one.long if one.short in shared else originals.get(one.short, one.short)
        return f"{work.part}/{own}" if has_parts and work.part else own

    names = [list(map(name, export.works, own, strict=True)) for export, own in zip(exports, spelled, strict=True)]
    for export, own, named in zip(exports, spelled, names, strict=True):
        _check_distinct(export, own, named, whole_path)
    return names


def is_video(export: Export) -> bool:
    """Whether it has only frame numbers for its images."""
    return all(work.frame is not None and work.image == frame_name(work.frame) for work in export.works)


def _in_order(export: Export) -> dict[tuple[str, str], tuple[str, Work]]:
    """Label files go by their own names, and other exports as they list their images."""
    images = {(work.part, work.image): (_spellings(work.image, True).short, work) for work in export.works}
    if export.lists_images:
        return images
    if len({title for title, _ in images.values()}) < len(images):
        raise file_error(export.file, "", "Some of its images differ only in a hash, so they have no order")
    return dict(sorted(images.items(), key=lambda item: item[1][0]))


def _check_order(export: Export, own: list[str], first: Export, titles: list[str]) -> None:
    if len(own) != len(titles):
        message = f"It has {len(own):,} images and {first.file} has {len(titles):,}, so their order cannot pair them"
        raise file_error(export.file, "", message)
    in_both = set(titles) & set(own)
    for title, other in zip(own, titles, strict=True):
        if title != other and title in in_both and 2 * len(in_both) > len(own):
            message = f"Order would pair its image {title!r:.80} with {other!r:.80}, though {first.file} has it too"
            raise file_error(export.file, "", f"{message}; leave {option('pair_by')} out", "ambiguous")


def names_by_order(exports: list[Export]) -> tuple[list[list[str]], dict[str, int]]:
    """Also the frame that each name stands for: its position, unless the export numbers its images as CVAT does."""
    named = [export for export in exports if export.works and not is_video(export)]
    orders = [_in_order(export) for export in named]
    titles = [[title.rpartition("/")[2] for title, _ in order.values()] for order in orders]
    for export, own in zip(named[1:], titles[1:], strict=True):
        _check_order(export, own, named[0], titles[0])
    first = titles[0] if named else []
    counts = Counter(first)
    names = [title if counts[title] == 1 else f"{title} ({at})" for at, title in enumerate(first, 1)]
    numbered = next((order for order in orders if all(work.frame is not None for _, work in order.values())), None)
    frames = [work.frame or 0 for _, work in numbered.values()] if numbered else range(len(names))
    by_frame = dict(zip(frames, names, strict=True))
    by_image = {id(export): dict(zip(order, names, strict=True)) for export, order in zip(named, orders, strict=True)}

    def name(export: Export, work: Work) -> str:
        if id(export) in by_image:
            return by_image[id(export)][work.part, work.image]
        return by_frame.get(work.frame or 0, work.image)

    for export in exports:
        if export.works and is_video(export) and len({work.part for work in export.works}) > 1:
            raise file_error(export.file, "", f"It holds several videos, which {option('pair_by')} order cannot pair")
    return [[name(export, work) for work in export.works] for export in exports], dict(zip(names, frames, strict=True))
