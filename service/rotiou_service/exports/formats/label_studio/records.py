"""Label Studio's several kinds of record, each as a task."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rotiou_service.exports.documents import is_list
from rotiou_service.exports.export import Export
from rotiou_service.exports.formats.label_studio.regions import ROW, is_region
from rotiou_service.exports.values import Json

TASK_DATA = "task_data"  # In a prediction that was written for an existing task.

_ANSWERS = "annotations", "completions", "predictions"


def _regions_by_key(record: Json) -> dict[str, list[Json]]:
    return {key: values for key, values in record.items() if isinstance(values, list) and any(map(is_region, values))}


def _is_task(record: Json) -> bool:
    if isinstance(record.get("data"), dict):
        return True
    lists = (record[name] for name in _ANSWERS if isinstance(record.get(name), list))
    return any(isinstance(one, dict) and "result" in one for answers in lists for one in answers)


def _is_minimal(record: Json) -> bool:
    """Other tools have lists of things with an `x` too, but in pixels, and without these fields."""
    regions = (one for values in _regions_by_key(record).values() for one in values if is_region(one))
    has_mark = any(key == "original_width" or key.endswith("labels") for one in regions for key in one)
    return has_mark or ("annotation_id" in record and "id" in record) or ("annotator" in record and "id" in record)


def _lone_annotation(record: Json) -> Json | None:
    """Webhooks and cloud storage write one annotation, with its task beside or inside it."""
    annotation = record.get("annotation", record)
    is_one = isinstance(record.get("task"), dict) and isinstance(annotation, dict) and "result" in annotation
    return annotation if is_one else None


def recognises(export: Export, document: Any) -> bool:
    if not isinstance(document, dict):
        return is_list(document) and any(
            isinstance(one, dict)
            and (_is_task(one) or TASK_DATA in one or _lone_annotation(one) is not None or _is_minimal(one))
            for one in document
        )
    is_page = isinstance(document.get("tasks"), list) and "total" in document
    return (
        is_page or ("data" in document and not document.keys().isdisjoint(_ANSWERS)) or bool(_lone_annotation(document))
    )


def _task_of_minimal(record: Json) -> Json:
    """JSON-MIN has no region ids, so equal geometry under two keys is one region."""
    ids: dict[tuple[str, int], int] = {}
    results, by_key = [], _regions_by_key(record)
    for key, values in by_key.items():
        copies: Counter[str] = Counter()
        for value in filter(is_region, values):
            geometry = repr(list(map(value.get, (*ROW, "points", "item_index")))) if len(by_key) > 1 else ""
            copies[geometry] += 1
            id = ids.setdefault((geometry, copies[geometry]), len(ids) + 1)
            results.append({**value, "value": value, "id": id, "from_name": key})
    annotation = {**record, "id": record.get("annotation_id"), "completed_by": record.get("annotator")}
    was_answered = results or record.get("annotator") or record.get("annotation_id")
    data = {key: value for key, value in record.items() if key != "annotator"}
    return {
        "id": record.get("id"),
        "data": data,
        "annotations": [annotation | {"result": results}] * bool(was_answered),
    }


def tasks_of(export: Export, document: Any) -> Iterator[Json]:
    held: Json | None = None
    for at, record in enumerate(document if is_list(document) else document.get("tasks", [document]), 1):
        export.place = f"record {at}"
        if (annotation := _lone_annotation(record)) is not None:
            task = {**record["task"], "annotations": [annotation], "predictions": []}
        elif TASK_DATA in record and "result" in record:
            task = {"id": record["task"], "data": record[TASK_DATA], "predictions": [record]}
        else:
            task = record if _is_task(record) else _task_of_minimal(record)
        # JSON-MIN has a record for each annotation.
        if held and task is not record and task.get("id") is not None and task["id"] == held.get("id"):
            held["annotations"] += task["annotations"]
            continue
        if held is not None:
            yield held
        held = task
    if held is not None:
        yield held
