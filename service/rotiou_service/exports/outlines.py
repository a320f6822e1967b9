"""Outlines of the shapes that tools store otherwise: ellipses, masks, and boxes between key frames."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from rotiou_service.exports.values import Json, Size, number

Bounds = tuple[float, float, float, float]

# So many corners lose 0.16% of an ellipse's area.
_CIRCLE = [(math.cos(at * math.tau / 64), math.sin(at * math.tau / 64)) for at in range(64)]


def _turned(points: Iterable[Size], x: float, y: float, degrees: float, scale: Size = (1, 1)) -> list[float]:
    """Points in pixels from (x, y), turned clockwise about it. `scale` is the pixels to a unit of the result."""
    cos, sin = math.cos(math.radians(degrees % 360)), math.sin(math.radians(degrees % 360))
    return [
        part for u, v in points for part in (x + (u * cos - v * sin) / scale[0], y + (u * sin + v * cos) / scale[1])
    ]


def ellipse(x: Any, y: Any, radius_x: Any, radius_y: Any, degrees: Any = 0, scale: Size = (1, 1)) -> list[float]:
    """As x1, y1, x2, y2 and so on, like every outline here."""
    across, down = number(radius_x) * scale[0], number(radius_y) * scale[1]
    return _turned(((u * across, v * down) for u, v in _CIRCLE), number(x), number(y), number(degrees or 0), scale)


def ellipse_within(corners: Sequence[Any]) -> list[float]:
    left, top, right, bottom = map(number, corners)
    return ellipse((left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2)


def turned_corners(row: Sequence[float]) -> list[float]:
    """Of a row in the format `opencv`."""
    x, y, width, height, degrees = row
    u, v = width / 2, height / 2
    return _turned(((-u, -v), (u, -v), (u, v), (-u, v)), x, y, degrees)


def points_of(ring: Sequence[Any]) -> list[tuple[Any, Any]]:
    return list(zip(ring[0::2], ring[1::2], strict=True))


def rings_of(geometry: Json) -> list[list[list[float]]]:
    """For each part of a GeoJSON shape, its outline and then its holes."""
    parts = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    return [[[number(figure) for point in ring for figure in point[:2]] for ring in part] for part in parts]


def ring_area(ring: Sequence[float]) -> float:
    """Positive where the ring turns from the x axis towards the y axis."""
    points = [(x - ring[0], y - ring[1]) for x, y in points_of(ring)]
    return sum(x * next_y - y * next_x for (x, y), (next_x, next_y) in pairwise(points)) / 2


def corners_of_xywh(box: Sequence[Any]) -> Bounds:
    x, y, width, height = map(number, box)
    return x, y, x + width, y + height


def between(start: Sequence[Any], end: Sequence[Any], share: float) -> list[float]:
    """Of four numbers and an angle in degrees: evenly, and turning the shorter way."""
    *first, angle = map(number, start)
    *last, last_angle = map(number, end)
    turn = (last_angle - angle + 180) % 360 - 180
    return [*(a + share * (b - a) for a, b in zip(first, last, strict=True)), angle + share * turn]


def _bounds_of_runs(runs: Iterator[tuple[int, int]], line: int) -> Bounds | None:
    """Each run is its first and last pixel, counted along lines of `line` pixels. The first axis is along a line."""
    low, high, first_line, last_line = line, 0, None, 0
    for first, last in runs:
        wraps = first // line != last // line
        low, high = min(low, 0 if wraps else first % line), max(high, line if wraps else last % line + 1)
        first_line, last_line = first // line if first_line is None else first_line, last // line
    return None if first_line is None else (low, first_line, high, last_line + 1)


def _coco_counts(text: str) -> Iterator[int]:
    """Five bits a character, with a sixth for "more follows". From the fourth, each is relative to the last but one."""
    counts, value, shift = list[int](), 0, 0
    for character in text:
        code = ord(character) - 48
        value, shift = value | (code & 31) << shift, shift + 5
        if shift > 64:
            raise ValueError("Not a run length")
        if not code & 32:
            counts.append(value - (1 << shift if code & 16 else 0) + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return iter(counts)


def bounds_of_coco_mask(mask: Json) -> Bounds | None:
    """Runs go down the columns, and alternate from background."""

    def runs() -> Iterator[tuple[int, int]]:
        at = 0
        for index, count in enumerate(_coco_counts(counts) if isinstance(counts, str) else counts):
            if index % 2 and count > 0:
                yield at, at + count - 1
            at += count

    counts = mask["counts"]
    bounds = _bounds_of_runs(runs(), int(mask["size"][0]))
    return bounds and (bounds[1], bounds[0], bounds[3], bounds[2])


def bounds_of_brush(packed: list[int], width: int) -> Bounds | None:
    """Label Studio packs rows of RGBA values into bits: a header, then runs of one value or of literal values."""
    bits, cursor = "".join(map("{:08b}".format, bytes(iter(packed)))), 0

    def take(count: int) -> int:
        nonlocal cursor
        cursor += count
        return int(bits[cursor - count : cursor], 2)

    def runs() -> Iterator[tuple[int, int]]:
        total, word = take(32), take(5) + 1
        length_bits, at = [take(4) + 1 for _ in range(4)], 0
        while at < total:
            is_repeat = take(1)
            length = take(length_bits[take(2)]) + 1
            for count in [length] if is_repeat else [1] * length:
                if take(word):
                    yield at // 4, (at + count - 1) // 4
                at += count

    return _bounds_of_runs(runs(), width)
