"""Pascal VOC and its relatives, with an XML file for each image. They differ in where they put the box."""

import re
from typing import Any, NamedTuple

from rotiou_service.exports.documents import Element, Xml
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.formats.coco import degrees_a_unit, shape_attributes
from rotiou_service.exports.reading import Work
from rotiou_service.exports.rows.columns import QUAD
from rotiou_service.exports.values import is_set, name_of, number
from rotiou_service.options import option

Children = dict[Any, Element]


class _Spelling(NamedTuple):
    holder: str | None
    """The tag around the numbers. None is the object itself."""
    format: str
    tags: tuple[str, ...]


_NAMED_CORNERS = tuple(
    f"{axis}_{one}" for one in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"
)
_FROM_ZERO = tuple(f"{axis}{corner}" for corner in "0123" for axis in "xy")
# An object takes the first that it has, so turned boxes come before the upright ones around them.
_SPELLINGS = (
    _Spelling("robndbox", "mmrotate", ("cx", "cy", "w", "h", "angle")),  # roLabelImg
    _Spelling("robndbox", "quad", _NAMED_CORNERS),  # DIOR-R, MAR20
    *(_Spelling(holder, "quad", QUAD) for holder in ("rotated_bndbox", "polygon", "bndbox")),  # SSDD, R2CNN
    _Spelling("bndbox", "quad", _FROM_ZERO),
    _Spelling(None, "mmrotate", ("mbox_cx", "mbox_cy", "mbox_w", "mbox_h", "mbox_ang")),  # HRSC2016
    _Spelling("bndbox", "xyxy", ("xmin", "ymin", "xmax", "ymax")),
)
_ANGLES = "angle", "rotation", "theta"
_GEOMETRY = re.compile(r"box|poly|point|corner|angle|rot|theta|quad|obb|^[xy]_?[0-9]", re.IGNORECASE)
_FLAGS = "truncated", "occluded"
# The parts of an object, and a person's position, are not the object.
_BESIDE_A_BOX = {"bndbox", "type", "attributes", "part", "actions", "point"}
_ABOUT_THE_IMAGE = {"object", "objects", "HRSC_Objects", "size", "imagesize", "source", "owner"}


def _children(element: Element) -> Children:
    return {child.tag: child for child in element}


def _text(children: Children, *tags: str) -> str | None:
    for tag in tags:
        if tag in children:
            return children[tag].text
    return None


def _unknown(export: Export, tag: object) -> None:
    if export.reading.options.kind != "voc":
        message = (
            f"<{tag!s:.40}> may hold a shape, in a form that is not known. Set {option('kind')} to voc to pass it over"
        )
        raise export.error(message, "ambiguous")


def _holds_numbers(element: Element) -> bool:
    return sum(1 for text in element.itertext() if re.match(r"\s*-?[0-9]", str(text))) >= 4


def _outline(parts: Children) -> list[Any] | None:
    """FAIR1M has points/point, LabelMe polygon/pt, and others any number of corners in polygon."""
    if "points" in parts and len(parts["points"]):
        return [figure for point in parts["points"] for figure in map(number, (point.text or "").split(","))]
    if "polygon" not in parts:
        return None
    if points := parts["polygon"].findall("pt"):
        return [number(point.findtext(axis)) for point in points for axis in "xy"]
    corners = _children(parts["polygon"])
    tags = [f"{axis}{at}" for at in range(1, len(corners) // 2 + 1) for axis in "xy"]
    return [number(corners[tag].text) for tag in tags] if tags and corners.keys() == set(tags) else None


def _angle_of_upright(export: Export, parts: Children, box: Children) -> float:
    """Degrees clockwise. Nothing else that may be geometry can stand in or beside an upright box."""
    angle = 0.0
    for tag, element in (*box.items(), *parts.items()):
        if tag in _ANGLES:
            if (value := number(element.text or 0)) != 0:
                angle = value * degrees_a_unit(export, f"<{tag}>")
        elif tag not in _BESIDE_A_BOX and (_GEOMETRY.search(str(tag)) or (len(element) and _holds_numbers(element))):
            _unknown(export, tag)
    return angle


def _add(export: Export, work: Work, thing: Element, at: int) -> None:
    parts, given = _children(thing), dict[str, Any]()
    if is_set(_text(parts, "deleted")):
        return
    label = name_of(_text(parts, "name", "Class_ID") or thing.findtext("possibleresult/name"))
    for attribute in parts.get("attributes", ()):  # CVAT writes these.
        given[attribute.findtext("name", "")] = attribute.findtext("value")
    attributes = shape_attributes(given)
    for flag in _FLAGS:
        if flag in parts:
            export.flags.add(flag)
            attributes[flag] = is_set(parts[flag].text) or None
    rest = label, at, is_set(_text(parts, "difficult", "Difficult")), _text(parts, "score", "confidence"), attributes
    if outline := _outline(parts):
        export.add_outline(work, outline, *rest)
        return
    for holder, format, tags in _SPELLINGS:
        if holder is None or holder in parts:
            box = parts if holder is None else _children(parts[holder])
            if all(map(box.__contains__, tags)):
                row: tuple[Any, ...] = tuple(box[tag].text for tag in tags)
                if format == "xyxy":
                    format, row = "cvat", (*row, _angle_of_upright(export, parts, box) or given.get("rotation") or 0)
                export.add(work, format, row, *rest)
                return
    export.place = work.place_of(at)
    found = ", ".join(f"<{one.tag!s:.30}>" for one in list(thing.iterdescendants())[:20])
    raise export.error(f"The object has no box in a known form; it has {found or 'nothing'}")


def _read(export: Export, xml: Xml) -> None:
    root = xml.whole()
    about = _children(root)
    size = _children(about["size"]) if "size" in about else about
    name = _text(about, "filename", "Img_FileName") or root.findtext("source/filename")
    work = export.start_own_image(name, _text(size, "width", "Img_SizeWidth"), _text(size, "height", "Img_SizeHeight"))
    for tag in about.keys() - _ABOUT_THE_IMAGE:
        if len(about[tag]) and _holds_numbers(about[tag]):
            _unknown(export, tag)
    lists = [*root.iterchildren("objects", "HRSC_Objects")]
    for at, thing in enumerate([*root.iterchildren("object"), *(one for listed in lists for one in listed)], 1):
        _add(export, work, thing, at)
    if "owner" in about and about["owner"].findtext("name") == "Label Studio":
        export.reading.note(
            f"{export.name} is Label Studio's VOC export, which loses the rotation of boxes: turned boxes are misread. "
            "Export the project as JSON instead."
        )


FORMAT = Format("xml", lambda export, xml: xml.tag in ("annotation", "HRSC_Image"), _read, lists_images=False)
