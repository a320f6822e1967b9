"""Reads one row of fields by a layout."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter
from typing import Any

import orjson

from rotiou_service.exports.rows.columns import DEGREES, Box, Layout, box_of
from rotiou_service.exports.rows.text import are_fractions, leading_numbers

_MOST_COMMAS_IN_TEXT = 20
_DIFFICULT = dict.fromkeys(("", "0", "0.0", "false", "no"), False) | dict.fromkeys(
    ("1", "1.0", "2", "true", "yes"), True
)
_UNREADABLE = "###", "####"


# A row's plan, box, class, id, ignore flag, score and attributes. A plain tuple, as there is one for every line.
# The box is None where a table says that nothing was drawn.
Shape = tuple["Plan", Any, str, str | None, bool, float | None, dict[str, Any] | None]


def _box_cell(cell: str) -> Any:
    """JSON, or numbers as a spreadsheet or NumPy shows them."""
    if cell.startswith(("{", "[[")):
        return orjson.loads(cell)
    return list(map(float, re.split(r"[\s,;]+", cell.strip("[]() \n"))))


@lru_cache(maxsize=1024)
def _class_name(*words: str) -> str:
    """Of several words, none may be what an extra column would hold."""
    if leading_numbers([words[0]]) or any("." in word and leading_numbers([word]) for word in words):
        raise ValueError(f"{' '.join(words)!r:.80} is no class")
    return " ".join(words)


@dataclass(frozen=True, slots=True)
class Plan:
    """Where each column stands among a certain number of fields."""

    box: Box
    coordinates: Callable[[list[str]], Sequence[str]]
    at: dict[str, int]
    label: slice | None
    text: slice | None
    attributes: tuple[tuple[str, int], ...]
    is_plain: bool
    """It has nothing but a box, a class, a difficult flag and a score."""
    in_fractions: bool
    joint: str

    def row(self, fields: list[str]) -> Any:
        cells = self.coordinates(fields)
        if self.box.format == "box":
            cell = cells[0].strip()
            return None if cell.lower() in ("", "null", "none", "nan", "[]") else _box_cell(cell)
        try:
            numbers = list(map(float, cells))
        except ValueError:
            if "image" in self.at and not any(map(str.strip, cells)):
                return None
            raise
        if self.in_fractions and not are_fractions(numbers):
            raise ValueError("its coordinates are not fractions of the image")
        if self.box.angle:
            numbers.append(float(fields[self.at[self.box.angle]]) * DEGREES[self.box.angle])
        return numbers

    def read(self, fields: list[str]) -> Shape:
        """Raises ValueError if the fields do not fit."""
        at, row, label, ignore, score = self.at, self.row(fields), "", False, None
        if self.label:
            words = fields[self.label]
            label = words[0] if len(words) == 1 else _class_name(*words)
        if "difficult" in at:
            flag = _DIFFICULT.get(fields[at["difficult"]].strip().lower())
            if flag is None:
                raise ValueError(f"{fields[at['difficult']]!r:.40} is no difficult flag")
            ignore = flag
        if "score" in at and fields[at["score"]].strip():
            score = float(fields[at["score"]])
            if self.in_fractions and not 0 <= score <= 1:
                raise ValueError(f"{score:g} is no confidence")
        if self.is_plain:
            return self, row, label, None, ignore or label == "###", score, None
        id, is_unscored, attributes = self._read_rest(fields)
        return self, row, label, id, ignore or is_unscored, score, attributes

    def _read_rest(self, fields: list[str]) -> tuple[str | None, bool, dict[str, Any]]:
        at, ignore, id, attributes = self.at, False, None, {}
        for name, index in self.attributes:
            attributes[name] = fields[index].strip() or None
        if "attributes" in at and fields[at["attributes"]].strip():
            attributes |= dict(orjson.loads(fields[at["attributes"]]))
        if self.text:
            text = self.joint.join(fields[self.text]).strip()
            text = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
            ignore = text in _UNREADABLE
            attributes["text"] = None if ignore else text
        if "scored" in at:
            ignore |= float(fields[at["scored"]]) == 0
        if "track" in at:
            id = f"track {int(fields[at['track']])}"
        if "id" in at:
            id = fields[at["id"]].strip() or None
        return id, ignore, attributes


def _widths(names: tuple[str, ...], count: int, has_spaced_classes: bool) -> Iterator[dict[str, int]]:
    """The ways in which points, a text or a class with spaces can take up the fields that are left over."""
    spare = count - len(names)
    if "points" in names:
        for commas in range(_MOST_COMMAS_IN_TEXT if "text" in names else 1):
            if (width := 1 + spare - commas) >= 6 and width % 2 == 0:
                yield {"points": width, "text": 1 + commas}
    elif spare == 0:
        yield {}
    elif spare > 0 and "text" in names:
        yield {"text": 1 + spare}
    elif spare > 0 and "class" in names and has_spaced_classes:
        yield {"class": 1 + spare}


def _plan(names: tuple[str, ...], widths: dict[str, int], layout: Layout, separator: str | None) -> Plan:
    at = dict(zip(names, accumulate((widths.get(name, 1) for name in names), initial=0), strict=False))
    spans = {name: slice(start, start + widths.get(name, 1)) for name, start in at.items()}
    box = box_of(names)
    coordinates = (
        itemgetter(*(at[name] for name in box.columns)) if box.columns[1:] else itemgetter(spans[box.columns[0]])
    )
    attributes = tuple((name[1:], at[name]) for name in names if name.startswith("@"))
    is_plain = not attributes and at.keys().isdisjoint(("text", "attributes", "scored", "track", "id"))
    label, text = spans.get("class"), spans.get("text")
    return Plan(box, coordinates, at, label, text, attributes, is_plain, layout.in_fractions, separator or " ")


@lru_cache(maxsize=1024)
def plans_for(layout: Layout, count: int, separator: str | None) -> list[Plan]:
    alternatives = [tuple(columns.split(",")) for columns in layout.columns.split("|")]
    has_spaced_classes = separator is None and not layout.in_fractions
    return [
        _plan(names, widths, layout, separator)
        for names in alternatives
        for widths in _widths(names, count, has_spaced_classes)
    ]


def read_row(plans: list[Plan], fields: list[str]) -> Shape:
    """By the first alternative that fits. The ValueError says why none does."""
    cause = None
    for plan in plans:
        try:
            return plan.read(fields)
        except (ValueError, TypeError) as error:
            cause = cause or str(error).replace("could not convert string to float:", "expected a number, got")
    raise ValueError(cause or f"it has {len(fields)} fields")
