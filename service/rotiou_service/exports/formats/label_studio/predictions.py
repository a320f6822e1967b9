"""Writes the consensus as predictions: for the tasks that it came from, or else within new tasks."""

import re
from collections import defaultdict

import orjson

from rotiou_service.exports.format import REVIEW, SIGNATURE, Picture, Writer, Writing
from rotiou_service.exports.formats.label_studio.records import TASK_DATA
from rotiou_service.exports.formats.label_studio.results import ResultWriter
from rotiou_service.exports.formats.label_studio.tags import Tags, View
from rotiou_service.exports.values import Json, some
from rotiou_service.options import option

_MODEL_IN_NEW_TASKS = "consensus"

_Views = dict[View, tuple[Picture, str]]  # A task's pictures, each also as the task refers to it.


def _views_by_task(writing: Writing, tags: Tags | None) -> dict[int, _Views]:
    """A video's frames have no view, as boxes on them make no track."""
    tasks: dict[int, _Views] = defaultdict(dict)
    for picture in writing.pictures:
        for work in picture.works:
            if work.tags is tags and work.view and work.task and work.task.isdecimal():
                tasks[int(work.task)][work.view] = picture, work.image
    return tasks


def _task_data(views: _Views, tags: Tags) -> Json:
    """Label Studio passes over this. With it, the file can be read like any export."""
    data: Json = {}
    for (to_name, index), (_, image) in sorted(views.items(), key=lambda item: item[0][1] or 0):
        key = (tags.data_key if len(views) == 1 else None) or to_name or "image"
        data[key] = image if index is None else [*data.get(key, ()), image]
    return data


def predictions_for_tasks(writing: Writing, tags: Tags) -> list[Json]:
    """For the project whose export showed `tags`, as its `import/predictions` takes them."""
    writer, tasks, predictions = ResultWriter(writing, tags), _views_by_task(writing, tags), []
    for task, views in sorted(tasks.items()):
        results: list[Json] = []
        for view, (picture, _) in views.items():
            results += writer.results(picture, view, len(results) + 1)
        score = min((result["score"] for result in results), default=1.0)
        prediction = {"task": task, "model_version": SIGNATURE, "score": score, "result": results}
        predictions.append(prediction | {TASK_DATA: _task_data(views, tags)})
    placed = {picture.id for views in tasks.values() for picture, _ in views.values()}
    if others := {picture.id for picture in writing.pictures} - placed:
        writing.warnings.append(
            f"The project has no annotated task for the images {some(others, 10)}, so they were left out. "
            f"Set {option('new_tasks')} to write a task for every image."
        )
    writing.warnings += writer.warnings()
    return predictions


def _new_tasks(writing: Writing, tags: Tags | None) -> list[Json]:
    """`review` in a task's data becomes a column that the Data Manager can filter."""
    writer, key, tasks = ResultWriter(writing, tags), (tags and tags.data_key) or "image", []
    for picture in writing.pictures:
        data = {key: picture.own_name("label_studio"), REVIEW: sum(one.review for one in picture.objects)}
        prediction = {"model_version": _MODEL_IN_NEW_TASKS, "result": writer.results(picture)}
        tasks.append({"data": data, "predictions": [prediction]})
    writing.warnings += writer.warnings()
    return tasks


def _write(writing: Writing) -> bytes:
    tags = writing.dialect.label_studio
    if tags is None or writing.options.new_tasks or not _views_by_task(writing, tags):
        return orjson.dumps(_new_tasks(writing, tags), option=orjson.OPT_APPEND_NEWLINE)
    writing.warnings.append(
        "These are predictions for the tasks of the first Label Studio export: post the file to "
        f"/api/projects/ID/import/predictions. For the Import button of another project, set {option('new_tasks')}."
    )
    return orjson.dumps(predictions_for_tasks(writing, tags), option=orjson.OPT_APPEND_NEWLINE)


def _wrote(start: bytes, end: bytes) -> bool:
    """Label Studio's own exports start each task with its id."""
    new_task = rf'"data":\{{.*?\}},"predictions":\[\{{"model_version":"{_MODEL_IN_NEW_TASKS}"'
    pattern = rf'\[\]\n|\[\{{({new_task}|"task":[0-9]+,"model_version":"{SIGNATURE}")'
    return re.match(pattern.encode(), start) is not None and b'"annotations":' not in start + end


_FORMATS = {"opencv": "label_studio", "quad": "quad", "polygon": "polygon"}
WRITER = Writer("label_studio", _write, _FORMATS, True, ".json", "application/json", _wrote)
