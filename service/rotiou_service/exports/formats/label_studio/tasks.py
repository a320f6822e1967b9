"""Who answered each task, and which image each result is on."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

from rotiou_service.exports.documents import is_list
from rotiou_service.exports.export import Export
from rotiou_service.exports.formats.label_studio.records import tasks_of
from rotiou_service.exports.formats.label_studio.regions import add_results, add_video_results, is_region, tags_of
from rotiou_service.exports.formats.label_studio.tags import View
from rotiou_service.exports.image_names import file_name, frame_name, image_path, is_picture, without_extension
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, name_of, number, size_of
from rotiou_service.options import option

GROUND_TRUTH = "ground_truth"

_Namer = Callable[[Any], str]
"""From a prediction's version to its labeler."""

_MOST_IMAGES = 10_000
_VIDEO = re.compile(r"\.(mp4|webm|mov|avi|mkv|m4v|ogv)$", re.IGNORECASE)


def _author(export: Export, annotation: Json) -> str:
    options, user = export.reading.options, annotation.get("completed_by")
    if options.labeler_names == "path":
        return export.name
    if annotation.get("ground_truth") and options.ground_truth == "gold":
        export.reading.gold = GROUND_TRUTH
        return GROUND_TRUTH
    if isinstance(user, dict):
        name = name_of(user.get("email") or user.get("id")) or export.name
        export.reading.aliases[name_of(user.get("id"))] = name
        return name
    return name_of(user) or export.name


def _age(annotation: Json) -> tuple[str, float]:
    return str(annotation.get("updated_at") or annotation.get("created_at") or ""), number(annotation.get("id") or 0)


def _annotations(task: Json) -> Sequence[Json]:
    return task.get("annotations") or task.get("completions") or ()


def _model_namer(export: Export, document: Any) -> _Namer:
    """A model never has the name of the export's people, or the newer of the two would stand for both."""
    options = export.reading.options
    by_path = options.labeler_names == "path"

    @cache
    def has_unnamed_people() -> bool:
        """This parses a long file again. The copy keeps the reader's place."""
        tasks = tasks_of(copy(export), document)
        return not all(one.get("completed_by") for task in tasks for one in _annotations(task))

    def name(version: Any) -> str:
        if version and not by_path:
            return str(version)
        is_taken = options.predictions and (by_path or has_unnamed_people())
        return f"{export.name} ({version or 'predictions'})" if is_taken else export.name

    return name


def _answers(export: Export, task: Json, place: str, name_model: _Namer | None) -> Iterator[tuple[str, bool, Json]]:
    """Each annotation of the task, with its labeler and whether that is a model."""
    for annotation in _annotations(task):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            export.skip("annotations that were cancelled", f"{place}, annotation {annotation.get('id')}")
        else:
            yield _author(export, annotation), False, annotation
    if name_model:
        for prediction in task.get("predictions") or ():
            if not isinstance(prediction, dict):
                raise export.error("The export lists only the ids of its predictions; export them in full")
            yield name_model(prediction.get("model_version")), True, prediction
    elif task.get("predictions"):
        export.reading.note(f"Label Studio's predictions were not scored; set {option('predictions')} to add them.")


def _by_view(export: Export, results: list[Json]) -> dict[View, list[Json]]:
    """The results that belong to shapes. Relations, and answers about the whole image, do not."""
    kinds = {(one.get("type"), one.get("to_name"), one.get("item_index")) for one in results}
    if len(kinds) == 1 and (kind := kinds.pop())[0] == "rectanglelabels":
        return {kind[1:]: results}
    views: dict[View, list[Json]] = {}
    view_of = {
        one.get("id"): (one.get("to_name"), one.get("item_index")) for one in results if is_region(one.get("value"))
    }
    for result in results:
        if is_region(value := result.get("value")):
            views.setdefault((result.get("to_name"), result.get("item_index")), []).append(result)
        elif isinstance(value, dict) and result.get("id") and result["id"] in view_of:
            views.setdefault(view_of[result["id"]], []).append(result)
        else:
            export.reading.note("Label Studio's relations, and its answers about a whole image, were not compared.")
    return views


def _holds_pictures(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str) and is_picture(image_path(first))


def _images(export: Export, task: Json, views: set[View]) -> dict[View, str]:
    """The image of each view. The export does not say which field of `data` a view shows, unless their names agree."""
    data, unnamed = task.get("data") or {}, export.place.replace(" ", "-")
    keys = [key for key, value in data.items() if _holds_pictures(value)]
    pictures = [data[key] for key in keys]
    if len(keys) == 1 and tags_of(export).data_key is None:
        tags_of(export).data_key = keys[0]
    by_tag: dict[Any, list[int | None]] = {}
    for tag, index in sorted(views, key=str) or [(None, None)]:
        by_tag.setdefault(tag, []).append(index)
    if len(pictures) > 1 and views and None in by_tag:
        export.reading.note(f"{export.file} has several images in a task and does not say which a box is on; use JSON.")
    images: dict[View, str] = {}
    for tag, indices in by_tag.items():
        shown, suffix = data.get(tag), ""
        if not (shown and isinstance(shown, str | list)):
            shown = data.get("image") or (pictures[0] if pictures else task.get("file_upload") or unnamed)
            is_one_of_several = len(by_tag) > 1 or (len(pictures) > 1 and "image" not in data)
            suffix = f"#{tag}" if is_one_of_several and tag else ""
        for index in range(len(shown)) if isinstance(shown, list) else indices:
            image = str(shown[index or 0] if isinstance(shown, list) else shown)
            image = unnamed if image.startswith("data:") else image
            part = suffix + (f"#{index}" if index and not isinstance(shown, list) else "")
            images[tag, index] = without_extension(image_path(image))[-1000:] + part if part else image
            if len(images) > _MOST_IMAGES:
                raise export.error(f"The task shows more than {_MOST_IMAGES:,} images")
    return images


def _video_of(task: Json, results: list[list[Json]]) -> str | None:
    """The name of the task's video, if it shows one."""
    shown = [image_path(value) for value in (task.get("data") or {}).values() if isinstance(value, str)]
    name = next((file_name(path) for path in shown if _VIDEO.search(path)), None)
    if any("sequence" in result["value"] for own in results for result in own):
        return _VIDEO.sub("", name or (file_name(shown[0]) if shown else f"task-{task.get('id')}"))
    return _VIDEO.sub("", name) if name and not results else None


def _read_video(export: Export, video: str, results: list[Json], labeler: str, details: Json) -> None:
    works: dict[int, Work] = {}

    def on_frame(frame: int) -> Work:
        if frame not in works:
            works[frame] = export.start(frame_name(frame), None, labeler, part=video, frame=frame, **details)
        return works[frame]

    export.frames_listed.append((on_frame(0), range(sys.maxsize), True))
    add_video_results(export, on_frame, results)


def _read_task(export: Export, task: Json, at: int, name_model: _Namer | None) -> None:
    id, tags = task.get("id"), tags_of(export)
    task_id = id if id is None else str(id)
    place = export.place = f"task {id or at!s:.80}"
    answers = [
        (author, is_model, annotation, _by_view(export, annotation["result"] or []))
        for author, is_model, annotation in _answers(export, task, place, name_model)
    ]
    results = [own for _, _, _, views in answers for own in views.values()]
    video = None if results and "x" in results[0][0]["value"] else _video_of(task, results)
    images = {} if video else _images(export, task, {view for _, _, _, views in answers for view in views})
    for author, is_model, annotation, views in answers:
        export.place = place if annotation.get("id") is None else f"{place}, annotation {annotation['id']}"
        age = _age(annotation)
        if video:
            details = {"task": task_id, "age": age, "in_fractions": True, "is_prediction": is_model}
            _read_video(export, video, [result for own in views.values() for result in own], author, details)
            continue
        for view in views.keys() - images.keys():
            raise export.error(f"A result has the item_index {view[1]!r:.20}, which is none of the task's images")
        for view, image in images.items():
            own = views.get(view)
            size = size_of(own[0].get("original_width"), own[0].get("original_height")) if own else None
            work = export.start(image, size, author, task=task_id, age=age, in_fractions=True, tags=tags, view=view)
            work.is_prediction = is_model
            if own:
                add_results(export, work, own)


def read(export: Export, document: Any) -> None:
    """An export of predictions alone is read by them."""
    export.reading.dialect.label_studio = export.reading.dialect.label_studio or tags_of(export)
    has_annotations = any(map(_annotations, tasks_of(export, document)))
    with_predictions = export.reading.options.predictions or (is_list(document) and not has_annotations)
    name_model = _model_namer(export, document) if with_predictions else None
    for at, task in enumerate(tasks_of(export, document), 1):
        _read_task(export, task, at, name_model)
