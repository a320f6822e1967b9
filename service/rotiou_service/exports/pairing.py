"""Gathers each image's works from every export."""

import re
from collections import defaultdict

from rotiou_service.exports.export import Export
from rotiou_service.exports.missing import Images, settle_missing
from rotiou_service.exports.naming import is_video, names_by_order, names_by_spelling
from rotiou_service.exports.reading import Reading, Skipped, Work
from rotiou_service.exports.values import file_error, some
from rotiou_service.options import option

_FRAME = re.compile(r"(.*/)?frame_([0-9]{1,15})")


def _listed_twice(work: Work, earlier: Work, image: str, same_export: bool) -> Exception:
    if work.labeler == earlier.labeler and not same_export:
        mend = f"If these are different people, set {option('labeler_names')} to path"
    elif work.file == earlier.file:
        mend = "Remove one"
    else:
        mend = f"Give each labeler's export as a path of its own; if the images differ, set {option('pair_by')} to path"
    where = f"{earlier.file}, {earlier.place}".removesuffix(", ")
    message = f"The labeler {work.labeler!r:.80} has the image {image!r:.80} here and in {where}. {mend}"
    return file_error(work.file, work.place, message, "collision")


def _name_repeats(answers: list[Work], reading: Reading) -> list[str | None]:
    """The labeler of each of one person's answers to the same thing, oldest first. None leaves an answer out."""
    labeler = answers[0].labeler
    if reading.options.repeats == "separate" and labeler != reading.gold:
        return [f"{labeler} #{at}" if at > 1 else labeler for at in range(1, len(answers) + 1)]
    what = f"earlier annotations of an image by the same labeler, which {option('repeats')} can keep"
    if labeler == reading.gold:
        what = "earlier ground truths of an image"
    reading.skipped += [Skipped(work.file, work.place, what) for work in answers[:-1]]
    return [*[None] * (len(answers) - 1), labeler]


def _oldest_first(works: list[Work]) -> list[Work]:
    return sorted(works, key=lambda work: work.age or ())


def _settle_repeated_videos(export: Export) -> None:
    """An answer to a video stands or falls whole. Its works share one `age` object."""
    by_video: dict[tuple[str, str], list[Work]] = defaultdict(list)
    for work, _, _ in export.frames_listed:
        if work.age:
            by_video[work.part, work.labeler].append(work)
    labelers: dict[int, str | None] = {}
    for answers in (_oldest_first(works) for works in by_video.values() if len(works) > 1):
        labelers |= zip((id(work.age) for work in answers), _name_repeats(answers, export.reading), strict=True)
    for work in export.works if labelers else ():
        work.labeler = labelers.get(id(work.age), work.labeler) or ""
    export.works = [work for work in export.works if work.labeler]
    export.frames_listed = [listed for listed in export.frames_listed if listed[0].labeler]


def _gather(exports: list[Export], names: list[list[str]], reading: Reading) -> Images:
    images: Images = {}
    repeated: dict[tuple[str, str], None] = {}
    for export, own in zip(exports, names, strict=True):
        numbers = {work.number for work in export.works}
        for work, image in zip(export.works, own, strict=True):
            works = images.setdefault(image, {}).setdefault(work.labeler, [])
            if works:
                same_export = works[0].number in numbers
                if same_export and work.age and works[0].age:
                    repeated[image, work.labeler] = None
                # DOTA's detections have a file for each class.
                elif not (work.kind == works[0].kind == "dota_detections" and work.file != works[-1].file):
                    raise _listed_twice(work, works[0], image, same_export)
            works.append(work)
    for image, labeler in repeated:
        answers = _oldest_first(images[image][labeler])
        for work, name in zip(answers, _name_repeats(answers, reading), strict=True):
            if name:
                work.labeler, images[image][name] = name, [work]
    return images


def _list_frames(exports: list[Export], names: list[list[str]], images: Images, ordered: dict[str, int]) -> None:
    """Gives a video's labeler a work on each of its frames that anyone drew on. The other frames change no figure."""
    frames: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for image in images:
        if image in ordered:
            frames[""].append((ordered[image], image))
        elif found := _FRAME.fullmatch(image):
            frames[found[1] or ""].append((int(found[2]), image))
    for export, own in zip(exports, names, strict=True):
        image_of = dict(zip((work.number for work in export.works), own, strict=True))
        for like, listed, is_answer in export.frames_listed:
            found = _FRAME.fullmatch(image_of[like.number])
            for frame, image in frames[(found and found[1]) or ""]:
                if frame in listed and like.labeler not in images[image]:
                    work = export.start(image, like.size, like.labeler, is_answer=is_answer, frame=frame)
                    work.file, work.kind, work.task = like.file, like.kind, like.task
                    work.is_prediction = like.is_prediction
                    images[image][like.labeler] = [work]
                    own.append(image)


def _check_images_in_common(exports: list[Export], names: list[list[str]], images: Images) -> None:
    """An export that names several labelers can stand alone."""
    if len({labeler for by_labeler in images.values() for labeler in by_labeler}) < 2:
        return
    for export, own in zip(exports, names, strict=True):
        if len({work.labeler for work in export.works}) == 1 and all(len(images[name]) == 1 for name in own):
            others = images.keys() - set(own)
            mend = "Give each image one name in all exports"
            # Order is right for a video's frames and for a single image. Of other names it says nothing.
            if len({is_video(one) for one in exports if one.works}) > 1 or all(len(set(one)) <= 1 for one in names):
                mend += f", or set {option('pair_by')} to order"
            message = f"It has no image in common with the other labelers: it has {some(set(own))}, and they have "
            raise file_error(export.file, "", f"{message}{some(others)}. {mend}", "ambiguous")


def pair_images(reading: Reading) -> Images:
    exports, pair_by = reading.exports, reading.options.pair_by
    for export in exports:
        _settle_repeated_videos(export)
    if pair_by == "order":
        names, ordered = names_by_order(exports)
    else:
        names, ordered = names_by_spelling(exports, reading, pair_by == "path"), {}
    images = _gather(exports, names, reading)
    if any(export.frames_listed for export in exports):
        _list_frames(exports, names, images, ordered)
    _check_images_in_common(exports, names, images)
    settle_missing(exports, names, images)
    return {image: by_labeler for image, by_labeler in images.items() if by_labeler}
