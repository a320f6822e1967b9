"""Reads a JSON body. Boxes, scores and numbered classes go straight into arrays, with no object for each number."""

import json
from collections import Counter
from typing import Any

import numpy as np
import orjson
import pydantic_core
import simdjson

from rotiou import InputError, LimitError, survey_lists
from rotiou_service.api.rows import IRREGULAR, read_geometries, read_rows

# Stands for the value of a field that is given twice. No schema takes it, so it is refused in its place.
REPEATED = object()
BOX_FIELDS = frozenset({"a", "b", "boxes", "box"})
_READERS = read_rows, lambda node, _: read_geometries(node)
# Scores and classes, with the type of their array and of simdjson's buffer.
_NUMBERS: dict[str, tuple[np.dtype[Any], str]] = {
    **dict.fromkeys(("scores", "score"), (np.dtype(np.float64), "d")),
    **dict.fromkeys(("labels", "labels_a", "labels_b", "label"), (np.dtype(np.int64), "i")),
}
_RECORD_LISTS = frozenset({"images", "annotations", "requests"})
# Their keys are the caller's own.
_MAPS = frozenset({"label_map", "label_thresholds"})
# Each look-up of a field is a search, and each unknown field costs the schema an error.
_MOST_LOOKED_UP, _MOST_FIELDS = 64, 10_000
# A useful request has no more than these for each box, with all that surrounds it.
_CONTAINERS_FOR_A_BOX, _VALUES_FOR_A_BOX, _SPARE = 5, 16, 200_000
# simdjson counts the items of a list up to this.
_LONGEST_LIST = 0xFFFFFF


def _mapping(node: Any) -> Any:
    """An object whose values hold no rows to read."""
    if type(node) is not simdjson.Object:
        return node.as_list() if type(node) is simdjson.Array else node
    fields = node.as_dict()
    if len(fields) < len(node):
        return fields | {name: REPEATED for name, times in Counter(iter(node)).items() if times > 1}
    return fields


class _Walk:
    """Turns a parsed document into Python values, and counts the lists that it passes."""

    __slots__ = ("boxes", "lists", "lists_in_arrays", "max_boxes", "width")

    def __init__(self, max_boxes: int, width: int) -> None:
        """`width` is as `survey_lists` gives it."""
        self.boxes = self.lists = self.lists_in_arrays = 0
        self.max_boxes, self.width = max_boxes, width

    def record(self, node: Any) -> Any:
        if type(node) is not simdjson.Object:
            return _mapping(node)
        if len(node) > _MOST_LOOKED_UP:
            if len(node) > _MOST_FIELDS:
                raise InputError((), "An object here has far more fields than any request", "extra_forbidden")
            return _mapping(node)
        fields: dict[str, Any] = {}
        for name in node:
            value: Any = REPEATED if name in fields else node[name]
            if type(value) is simdjson.Array:
                value = self.shapes(value) if name in BOX_FIELDS else self.array(value, name)
            elif type(value) is simdjson.Object:
                value = _mapping(value) if name in _MAPS else self.record(value)
            fields[name] = value
        return fields

    def shapes(self, node: Any) -> Any:
        self.boxes += (count := len(node))
        if self.boxes > self.max_boxes:
            check_box_count(self.boxes, self.max_boxes)
        for read in _READERS if count else ():
            try:
                rows, lists = read(node, self.width)
            except IRREGULAR:
                continue
            self.lists_in_arrays += lists
            return rows
        self.lists += not count
        return [_mapping(shape) for shape in node]

    def array(self, node: Any, name: str) -> Any:
        if (kind := _NUMBERS.get(name)) and node:
            try:
                numbers = np.ndarray(len(node), kind[0], node.as_buffer(of_type=kind[1]))
            except IRREGULAR:
                pass
            else:
                self.lists_in_arrays += 1
                return numbers
        self.lists += 1
        if name in _RECORD_LISTS:
            return list(map(self.record, node))
        return [_mapping(item) for item in node] if name == "attributes" else node.as_list()


def check_box_count(count: int, limit: int) -> None:
    if count > limit:
        raise LimitError(f"This request has more than the limit of {limit:,} boxes; send fewer at a time")


def _with_repeats_marked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        fields[name] = REPEATED if name in fields else value
    return fields


def _read_plainly(body: bytes) -> Any:
    """NaN, Infinity and a list in place of a number get through here, so that the schema refuses them by place."""
    try:
        text = body.decode("utf-8-sig")
        if "\\u" in text:
            # Unlike `json`, it refuses half of a surrogate pair, which no reply could hold.
            pydantic_core.from_json(text, allow_inf_nan=True)
        return json.loads(text, object_pairs_hook=_with_repeats_marked)
    except (ValueError, RecursionError) as error:
        raise InputError((), f"The body is not valid JSON in UTF-8: {error}", "json_invalid") from None


def _no_list_was_flattened(body: bytes, brackets: int, document: Any, walk: _Walk) -> bool:
    """A buffer flattens a list that stands in place of a number, so every bracket must be accounted for."""
    if brackets == walk.lists + walk.lists_in_arrays:
        return True
    # What is not in an array is written again, to count the brackets in its strings and inner lists too.
    rest = orjson.dumps(document, default=lambda _: None, option=orjson.OPT_PASSTHROUGH_DATACLASS)
    if b"\\u005" in body:
        unescaped = body.replace(b"\\\\", b"")
        brackets += unescaped.count(b"\\u005b") + unescaped.count(b"\\u005B")
    return brackets == rest.count(b"[") + walk.lists_in_arrays


def read_json(body: bytes, max_boxes: int) -> Any:
    brackets, width = survey_lists(body)
    most_containers = _CONTAINERS_FOR_A_BOX * max_boxes + _SPARE
    if len(body) > min(most_containers, _LONGEST_LIST):
        commas = _count(body, b",")
        if brackets + _count(body, b"{") > most_containers or commas > _VALUES_FOR_A_BOX * max_boxes + _SPARE:
            raise LimitError(
                f"This request has more lists and numbers than the limit of {max_boxes:,} boxes allows; "
                "send fewer boxes or corners at a time"
            )
        if commas >= _LONGEST_LIST:
            return _read_plainly(body)
    walk = _Walk(max_boxes, width)
    try:
        document = walk.record(simdjson.Parser().parse(body))
        if _no_list_was_flattened(body, brackets, document, walk):
            return document
    except InputError, LimitError:
        raise
    except ValueError, TypeError, RuntimeError, KeyError:
        pass
    return _read_plainly(body)


def _count(body: bytes, character: bytes) -> int:
    """NumPy counts many times faster than `bytes`."""
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == character[0]))
