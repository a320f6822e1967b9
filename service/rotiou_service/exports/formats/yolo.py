"""YOLO: a text file for each image, with a class number and then fractions of the image a line."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import yaml

from rotiou_service.exports.csv_files import csv_bytes
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format, Writer, Writing
from rotiou_service.exports.label_files import label_files
from rotiou_service.exports.rows.columns import LAYOUTS, Layout
from rotiou_service.exports.rows.reader import read_rows
from rotiou_service.exports.rows.text import Text, are_fractions, leading_numbers
from rotiou_service.exports.values import number
from rotiou_service.options import option

REVIEW_FILE, REVIEW_HEADER = "review.csv", ("file", "line", "class", "score")

_MOST_CLASSES = 100_000


@dataclass
class _Doubts:
    """What the first lines of an export's files say about lines that could mean two things."""

    outlines: int = 0
    like_poses: int = 0
    unsorted_scores: bool = False


def _recognises(export: Export, text: Text) -> bool:
    fields = text.sample[0][1] if text.sample else []
    numbers = leading_numbers(fields)
    if len(numbers) < max(5, len(fields)) or not (numbers[0].is_integer() and numbers[0] >= 0):
        return False
    return are_fractions(numbers[1 : 9 if len(numbers) >= 9 and len(numbers) % 3 != 2 else 5])


def _is_tracked(rows: list[list[str]]) -> bool:
    """A track id of 1 could also be a polygon's last coordinate, but not where the rest is a box."""
    if len(rows[0]) % 2 == 0 or not all(len(fields) >= 7 and fields[-1].isdigit() for fields in rows):
        return False
    if len(rows) > 2 and all(map(_is_like_pose, rows)):
        return False
    numbers = leading_numbers(rows[0])[1:]
    is_quad = len(numbers) == 10 and all(
        math.isclose(numbers[at] + numbers[at + 4], numbers[at + 2] + numbers[at + 6], abs_tol=1e-4) for at in (0, 1)
    )
    is_closed = numbers[:2] == numbers[-2:]
    return any(int(fields[-1]) > 1 for fields in rows) or ((len(numbers) == 6 or is_quad) and not is_closed)


def _is_like_pose(fields: list[str]) -> bool:
    """A box and then its key points, with or without their visibility."""
    numbers = leading_numbers(fields)
    if len(numbers) < 9:
        return False
    (x, y, width, height), rest = numbers[1:5], numbers[5:]
    if len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2}:
        return True
    inside = [
        abs(u - x) <= width / 2 and abs(v - y) <= height / 2 for u, v in zip(numbers[3::2], numbers[4::2], strict=False)
    ]
    return not inside[0] and all(inside[1:])


def _settle(export: Export, doubts: _Doubts) -> None:
    if doubts.outlines >= 3 and doubts.like_poses == doubts.outlines:
        raise export.error(
            "Its lines look like boxes with key points, not like outlines. If they are, put the data set's YAML file "
            f"with its kpt_shape beside them; if not, set {option('kind')} to yolo",
            "ambiguous",
        )
    if doubts.unsorted_scores:
        export.reading.note(
            f"{export.name}: the last of six numbers a line was taken as a confidence, but detectors sort by that and "
            "these lines are not sorted. If it is an angle, or the confidence comes second, the boxes are misread: "
            f"set {option('columns')} to yolo_radians or yolo_score_second, or to yolo if all is well."
        )


def _doubt(export: Export, rows: list[list[str]]) -> None:
    if "yolo" not in export.kept:
        export.kept["yolo"] = _Doubts()
        export.defer(lambda: _settle(export, export.kept["yolo"]))
    doubts: _Doubts = export.kept["yolo"]
    if len(rows[0]) == 6:
        steps = [b - a for a, b in pairwise(number(fields[-1]) for fields in rows)]
        doubts.unsorted_scores |= min(steps, default=0) < 0 < max(steps, default=0)
    elif len(rows[0]) >= 9 and doubts.like_poses == doubts.outlines:
        doubts.outlines += len(rows)
        doubts.like_poses += sum(map(_is_like_pose, rows))


def _read(export: Export, text: Text) -> None:
    rows, layout = [fields for _, fields in text.sample], LAYOUTS["yolo"]
    is_named = export.reading.options.kind == "yolo"
    if points := export.kept.get("key_point_numbers"):
        box = "class,cx,cy,w,h" + ",_" * points
        layout = Layout(f"{box}|{box},score|class,cx,cy,w,h", in_fractions=True)
        export.reading.note(f"{export.name} has key points, which were not scored; their boxes were.")
    elif rows and (_is_tracked(rows) or (is_named and any(len(one) == 6 and number(one[5]) > 1 for one in rows))):
        layout = LAYOUTS["yolo_tracks"]
    elif rows and not is_named:
        _doubt(export, rows)
        if odd := next((at for at, fields in text.sample if len(fields) == 6 and not 0 <= number(fields[5]) <= 1), 0):
            export.place = f"line {odd}"
            raise export.error(
                f"The sixth number is no confidence. If it is an angle, set {option('columns')} to yolo_radians or "
                f"yolo_degrees; if it is a track id, set {option('kind')} to yolo",
                "ambiguous",
            )
    read_rows(export, text, layout)


def _write(writing: Writing) -> dict[str, bytes]:
    """Classes that are numbers keep them. Lines have no room for a mark, so a list names those to review."""
    names = writing.classes()
    if all(re.fullmatch("0|[1-9][0-9]*", name) and int(name) < _MOST_CLASSES for name in names):
        names = list(map(str, range(max(map(int, names), default=-1) + 1)))
    numbers = {name: at for at, name in enumerate(names)}
    labels = label_files(writing, "yolo", lambda one, corners: f"{numbers[one.label]} {corners}")
    files = {f"labels/{path}": content for path, content in labels.items()}
    doubtful = [
        (path, line, one.label, one.score)
        for path, picture in zip(files, writing.pictures, strict=True)
        for line, one in enumerate(picture.objects, 1)
        if one.review
    ]
    files[REVIEW_FILE] = csv_bytes(REVIEW_HEADER, doubtful)
    data = {"train": "images", "val": "images", "names": dict(enumerate(names))}
    files["data.yaml"] = yaml.safe_dump(data, allow_unicode=True, sort_keys=False, encoding="utf-8")
    return files | {"classes.txt": "".join(f"{name}\n" for name in names).encode()}


_WRITER = Writer("yolo_obb", _write, {"opencv": "yolo_obb", "quad": "yolo_obb"}, needs_size=True)
FORMAT = Format("text", _recognises, _read, False, _WRITER)
