"""The names of columns, the known layouts, and which columns make up a box."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rotiou import InputError
from rotiou_service.exports.values import some
from rotiou_service.options import ReadOptions, option

QUAD = tuple(f"{axis}{corner}" for corner in "1234" for axis in "xy")
DEGREES = {"angle_deg": 1.0, "angle_deg_ccw": -1.0, "angle_rad": 57.29577951308232, "angle_rad_ccw": -57.29577951308232}

# Each column's other spellings. Case, spaces, hyphens and underscores do not count.
_SPELLINGS = {
    "image": "filename file imagename imageid imagepath img imgname path",
    "frame": "",
    "labeler": "labeller annotator rater raterid worker",
    "class": "label classname classid category categoryid cls labelname",
    "score": "confidence conf",
    "id": "boxid annotationid",
    "track": "trackid",
    "difficult": "ignore iscrowd",
    "scored": "",
    "text": "transcription transcript",
    "attributes": "",
    "image_width": "imgwidth",
    "image_height": "imgheight",
    "xmin": "left xtl minx",
    "ymin": "top ytl miny",
    "xmax": "right xbr maxx",
    "ymax": "bottom ybr maxy",
    "cx": "xc xcenter centerx xcentre centrex",
    "cy": "yc ycenter centery ycentre centrey",
    "angle": "rotation theta",
    "@occluded": "occluded",
    "@truncated": "truncated",
    "@review": "review",
    "_": "unnamed:0 index area depth votes",
} | dict.fromkeys((*QUAD, *DEGREES, "x", "y", "w", "h", "width", "height", "points", "box", "format"), "")
_NAMES = {one: name for name, others in _SPELLINGS.items() for one in (name.replace("_", ""), *others.split())}

# The columns of a box, with its format when upright and when it has an angle.
_BOXES = (
    (("box",), "box", None),
    (("points",), "outline", None),
    (QUAD, "quad", None),
    (("xmin", "ymin", "xmax", "ymax"), "xyxy", "cvat"),
    (("x1", "y1", "x2", "y2"), "xyxy", "cvat"),
    (("cx", "cy", "w", "h"), "cxcywh", "opencv"),
    (("xmin", "ymin", "w", "h"), "xywh", "turned_xywh"),
)
_GEOMETRY = {name for names, _, _ in _BOXES for name in names} | {*DEGREES, "x", "y", "angle"}


class Layout(NamedTuple):
    columns: str
    """Alternatives stand between `|`. Each line takes the first that it fits."""
    is_text: bool = False
    """The class is `text`, and `gt_` or `res_` before a file's name is no part of the image's."""
    in_fractions: bool = False
    """Otherwise the numbers show whether they are pixels."""


_Q = ",".join(QUAD)
_YOLO = "class,cx,cy,w,h"
LAYOUTS = {
    "dota": Layout(f"{_Q},class,difficult|{_Q},class|{_Q}"),
    "dota_scores": Layout(f"{_Q},class,score"),
    "dota_detections": Layout(f"image,score,{_Q}|image,score,xmin,ymin,xmax,ymax"),
    "class_first": Layout(f"class,{_Q}|class,score,{_Q}"),
    "ucas_aod": Layout(f"{_Q},_,_,_,_,_"),
    "detections": Layout("class,score,xmin,ymin,xmax,ymax"),
    "mot": Layout("frame,track,xmin,ymin,w,h,scored,class,_|frame,_,xmin,ymin,w,h,score,_,_,_"),
    "yolo": Layout(f"{_YOLO}|{_YOLO},score|class,points|class,points,score|class,{_Q},track", in_fractions=True),
    "yolo_tracks": Layout(f"{_YOLO},track|{_YOLO},score,track|class,points,score,track", in_fractions=True),
    "yolo_score_second": Layout("class,score,cx,cy,w,h", in_fractions=True),
    "yolo_radians": Layout(f"{_YOLO},angle_rad|{_YOLO},angle_rad,score", in_fractions=True),
    "yolo_degrees": Layout(f"{_YOLO},angle_deg|{_YOLO},angle_deg,score", in_fractions=True),
    "icdar": Layout(f"{_Q},text|{_Q}", is_text=True),
    "icdar_scores": Layout(f"{_Q},score,text|{_Q},score", is_text=True),
    "icdar13": Layout("xmin,ymin,xmax,ymax,text|xmin,ymin,xmax,ymax", is_text=True),
    "mlt": Layout(f"{_Q},@script,text|{_Q},@script", is_text=True),
    "rctw": Layout(f"{_Q},difficult,text", is_text=True),
    "curved_text": Layout("points|points,text", is_text=True),
    "msra_td500": Layout("id,difficult,xmin,ymin,w,h,angle_rad", is_text=True),
}


class Unclear(ValueError):
    """The columns do not say where a box is."""


class Box(NamedTuple):
    format: str
    """One of the engine's, or `box`, `outline` or `turned_xywh`."""
    columns: tuple[str, ...]
    angle: str | None


def known_name(title: str) -> str | None:
    title = title.strip()
    return title if title.startswith("@") else _NAMES.get(re.sub(r"[\s_-]", "", title.casefold()))


def angle_column(options: ReadOptions) -> str | None:
    """What an angle of unknown convention is, if the options say."""
    return options.angle_unit and f"angle_{options.angle_unit}" + "_ccw" * (options.clockwise is False)


def resolved(titles: Sequence[str], options: ReadOptions) -> tuple[str, ...]:
    """The names that a header or the option `columns` stands for."""
    found = list(map(known_name, titles))
    if unknown := [title for title, name in zip(titles, found, strict=True) if name is None]:
        raise Unclear(f"No column is known as {some(unknown)}: write _ to pass over one, or @NAME for an attribute")
    names = [name for name in found if name]
    has_size = not {"w", "xmax", "x2", "box", "points"}.isdisjoint(names)
    meanings = {"width": "image_width", "height": "image_height"} if has_size else {"width": "w", "height": "h"}
    meanings["angle"] = angle_column(options) or "angle"
    names = [meanings.get(name, name) for name in names]
    if twice := {name for name in names if name != "_" and names.count(name) > 1}:
        raise Unclear(f"More than one column is {some(twice)}: write _ to pass over one")
    box_of(tuple(names))
    return tuple(names)


@lru_cache(maxsize=256)
def box_of(names: tuple[str, ...]) -> Box:
    if "x" in names or "y" in names:
        raise Unclear("x and y may be a box's centre or its corner: call them cx,cy or left,top")
    if "angle" in names:
        raise Unclear(f"Tools disagree on angles: set {option('angle_unit')}, or call it {' or '.join(DEGREES)}")
    angle = next((name for name in names if name in DEGREES), None)
    for columns, upright, turned in _BOXES:
        if _GEOMETRY.intersection(names) == {*columns, *([angle] if angle and turned else [])}:
            return Box(turned if angle and turned else upright, columns, angle)
    expected = "; ".join(",".join(columns) for columns, _, _ in _BOXES)
    raise Unclear(f"The columns must hold exactly one box, as one of: {expected}")


def layout_of(columns: str, options: ReadOptions) -> Layout:
    """From the value of the option `columns`."""
    if columns in LAYOUTS:
        return LAYOUTS[columns]
    if not re.search(r"[,\s]", columns) and known_name(columns) is None:
        raise InputError(("columns",), f"Expected names with commas between them, or one of: {', '.join(LAYOUTS)}")
    try:
        names = resolved(columns.split(",") if "," in columns else columns.split(), options)
    except Unclear as error:
        raise InputError(("columns",), str(error)) from None
    return Layout(",".join(names), is_text="text" in names and "class" not in names)
