"""The columns that readers fill, in the order of reading. They become the engine's table without being copied out."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import orjson

from rotiou_service.exports.values import Json


@dataclass(slots=True)
class Rows:
    """The shapes of one format, as the tools wrote them. They are checked in bulk, later."""

    positions: array[int] = field(default_factory=lambda: array("i"))
    numbers: array[float] = field(default_factory=lambda: array("d"))
    lengths: array[int] = field(default_factory=lambda: array("i"))
    """Of polygons only."""
    geometries: list[Json] = field(default_factory=list)
    """Of GeoJSON only."""


def _hashable(value: Any) -> Any:
    """Several choices are one value, whatever their order."""
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return "+".join(sorted(value))
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode() if isinstance(value, list | dict) else value


@dataclass(slots=True)
class Shapes:
    """`ids`, `scores` and the attributes end at the last shape that has one, so they cost nothing where none does."""

    rows: dict[str, Rows] = field(default_factory=lambda: defaultdict(Rows))
    owners: array[int] = field(default_factory=lambda: array("i"))
    """The number of each shape's `Work`."""
    labels: array[int] = field(default_factory=lambda: array("i"))
    """Codes, which each export hands out for its own classes."""
    label_count: int = 0
    ignore: bytearray = field(default_factory=bytearray)
    ids: list[Any] = field(default_factory=list)
    scores: array[float] = field(default_factory=lambda: array("d"))
    attributes: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def ids_from(self, position: int) -> list[Any]:
        """The column, ready to be appended to at `position`."""
        self.ids += repeat(None, position - len(self.ids))
        return self.ids

    def scores_from(self, position: int) -> array[float]:
        if len(self.scores) < position:
            self.scores += array("d", [math.nan]) * (position - len(self.scores))
        return self.scores

    def attribute_from(self, name: str, position: int) -> list[Any]:
        column = self.attributes[name]
        column += repeat(None, position - len(column))
        return column

    def set_attributes(self, position: int, attributes: Mapping[str, Any]) -> int:
        """Returns how many cells were added."""
        added = 0
        for name, value in attributes.items():
            if value is not None:
                column = self.attributes[name]
                if gap := position - len(column):
                    column += repeat(None, gap)
                column.append(value if type(value) is str else _hashable(value))
                added += gap + 1
        return added
