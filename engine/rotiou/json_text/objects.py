"""Writes a list of objects from a column for each field, byte for byte as orjson would write the objects."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from rotiou.cpu.intrinsics import BLOCK, copy_block
from rotiou.inputs.arrays import Ints, Text, named
from rotiou.runtime.compiling import helper, kernel

_COMMA, _COLON, _QUOTE, _ESCAPE, _OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b',:"\\[]{}'


class Column(NamedTuple):
    """The entries are `values`, or those at `codes`, of which -1 is the last. A value may be a list, but no dict."""

    values: Sequence[Any]
    codes: np.ndarray | None = None
    is_list: bool = False
    """Whether each object has a list of one or more entries, and not one entry."""


@helper
def _find_items(text: Text, starts: Ints) -> None:
    """Of a JSON list without spaces: where each item starts, and then the list's end."""
    at, depth, starts[0] = 1, 0, 1
    for item in range(1, len(starts)):
        while True:
            byte, at = text[at], at + 1
            if byte == _QUOTE:
                while text[at] != _QUOTE:
                    at += 1 + (text[at] == _ESCAPE)
                at += 1
            elif byte == _OPEN_LIST:
                depth += 1
            elif byte == _COMMA or byte == _CLOSE_LIST:  # noqa: SIM109
                if not depth:
                    break
                depth -= byte == _CLOSE_LIST
        starts[item] = at


@helper
def _add_item(text: Text, starts: Ints, item: int, out: Text, to: int, follower: int) -> int:
    start, length = starts[item], starts[item + 1] - starts[item]
    for done in range(0, length, BLOCK):
        copy_block(text, start + done, out, to + done)
    out[to + length - 1] = follower
    return to + length  # type: ignore[no-any-return]


@kernel
def _write(text: Text, item_count: int, items: Ints, fields: Ints, counts: Ints) -> Text:
    """`text` is a JSON list that starts with the keys, and `items` says which of it each entry is, field by field.

    `fields` has, for each, its next entry and whether it is a list. `counts` is the length of each object's lists.
    """
    starts, size = np.empty(item_count + 1, np.int64), 0
    _find_items(text, starts)
    for item in items:
        size += starts[item + 1] - starts[item]
    out, to = np.empty(size + len(counts) * (starts[len(fields)] + 2 * len(fields) + 2) + BLOCK, np.uint8), 0
    for count in counts:
        out[to], to = _OPEN_OBJECT, to + 1
        for field in range(len(fields)):
            first, is_list = fields[field, 0], fields[field, 1]
            to = _add_item(text, starts, field, out, to, _COLON)
            out[to], to = _OPEN_LIST, to + is_list
            fields[field, 0] += count if is_list else 1
            for entry in range(first, fields[field, 0]):
                to = _add_item(text, starts, items[entry], out, to, _COMMA)
            if is_list:
                out[to - 1], out[to], to = _CLOSE_LIST, _COMMA, to + 1
        out[to - 1], out[to], to = _CLOSE_OBJECT, _COMMA, to + 1
    return out[: max(to - 1, 0)]


def objects_as_json(columns: Mapping[str, Column], counts: np.ndarray) -> memoryview:
    """With commas between them, and no brackets. `counts` is the length of each object's lists."""
    values, items, fields, entries = list[Any](columns), [], [], 0
    for column in columns.values():
        if column.codes is None or len(column.values) > len(column.codes):
            own = column.values if column.codes is None else named(column.values, column.codes)
            items.append(np.arange(len(values), len(values) + len(own)))
        else:
            own = [*column.values[-1:], *column.values]
            items.append(np.add(column.codes, len(values) + 1, dtype=np.int64))
        values += own
        fields.append((entries, column.is_list))
        entries += len(items[-1])
    text = np.frombuffer(orjson.dumps(values) + bytes(BLOCK), np.uint8)
    return _write(text, len(values), np.concatenate(items), np.array(fields), counts.astype(np.int64)).data
