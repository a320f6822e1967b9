"""CVAT's XML, for images and for video."""

import re
from collections import defaultdict
from typing import Any

from lxml import etree

from rotiou import InputError
from rotiou_service.exports.documents import Element, Xml
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import REVIEW, SIGNATURE, Format, Picture, Writer, Writing
from rotiou_service.exports.formats.coco import shape_attributes
from rotiou_service.exports.image_names import frame_name, is_picture
from rotiou_service.exports.outlines import corners_of_xywh, ellipse, points_of
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Size, is_set, number, size_of, text_of, whole

_CORNERS = "xtl", "ytl", "xbr", "ybr"


def _add(export: Export, work: Work, shape: Element, label: str, id: int | str) -> None:
    tag, get, given, ignore = shape.tag, shape.get, dict[str, Any](), False
    attributes = {"occluded": True} if get("occluded") == "1" else {}
    if len(shape):
        given = {one.get("name", ""): one.text or "" for one in shape.iterchildren("attribute")}
        ignore, attributes = (
            is_set(given.get("difficult")) or is_set(given.get("iscrowd")),
            attributes | shape_attributes(given),
        )
    # Datumaro writes the rotation as an attribute.
    rest, rotation = (
        (label, id, ignore, given.get("score") or None, attributes),
        get("rotation") or given.get("rotation") or 0,
    )
    if tag == "box":
        export.add(work, "cvat", (get("xtl"), get("ytl"), get("xbr"), get("ybr"), rotation), *rest)
    elif tag == "polygon":
        export.add_outline(work, list(map(number, re.split("[,;]", get("points", "").strip("; ")))), *rest)
    elif tag == "ellipse":
        export.add_outline(work, ellipse(get("cx"), get("cy"), get("rx"), get("ry"), rotation), *rest)
    elif tag == "mask":
        export.add_mask(work, corners_of_xywh([get(name) for name in ("left", "top", "width", "height")]), label, id)
    elif tag == "tag":
        work.is_answer = True
    else:
        export.skip_type(work, tag, id)


def _frames_of(job: Element) -> range | None:
    first, last, size = (job.findtext(name, "").strip() for name in ("start_frame", "stop_frame", "size"))
    step = re.search(r"step\s*=\s*([1-9][0-9]*)", job.findtext("frame_filter", ""))
    if first and last:
        return range(int(first), int(last) + 1, int(step[1]) if step else 1)
    return range(int(size)) if size else None


class _Video:
    """The frames of a file's tracks. In a project, their numbers start again in each subset."""

    def __init__(self, export: Export) -> None:
        self.export = export
        self.works: dict[tuple[str, int], Work] = {}
        self.listed: dict[str, range | None] = {}
        self.size: Size | None = None

    def read_meta(self, meta: Element) -> None:
        by_subset = defaultdict(list)
        for task in meta.findall("project/tasks/task"):
            by_subset[task.findtext("subset", "").strip()].append(_frames_of(task) or range(0))
        self.listed = {
            name: jobs[0] if len(jobs) == 1 else range(sum(map(len, jobs))) for name, jobs in by_subset.items()
        }
        for job in meta.findall("job") or meta.findall("task"):
            frames = self.listed[""] = _frames_of(job)
            if frames:
                self.export.kept["cvat_frames"] = frames, job.tag == "task"
        if len(self.listed) == 1:  # One subset needs no name.
            self.listed = {"": next(iter(self.listed.values()))}
        sizes = {size_of(one.findtext("width"), one.findtext("height")) for one in meta.iter("original_size")}
        self.size = sizes.pop() if len(sizes) == 1 else None
        for attribute in meta.iter("attribute"):
            if attribute.findtext("input_type") == "text":
                self.export.reading.text_attributes.add(attribute.findtext("name", ""))

    def on_frame(self, subset: str, frame: int) -> Work:
        self.export.place = f"frame {frame}"
        if (subset, frame) not in self.works:
            work = self.export.start(frame_name(frame), self.size, is_answer=False, part=subset, frame=frame)
            self.works[subset, frame] = work
        return self.works[subset, frame]

    def read_track(self, track: Element, at: int) -> None:
        id, label = track.get("id", str(at))[:80], track.get("label", "")
        subset = "" if "" in self.listed else track.get("subset", "")
        for shape in track:
            self.export.place = f"track {id}"
            # A skeleton's points are tracks within its track.
            if shape.tag not in ("attribute", "track") and not is_set(shape.get("outside")):
                _add(self.export, self.on_frame(subset, int(shape.attrib["frame"])), shape, label, id)

    def list_frames(self) -> None:
        self.export.lists_images &= any(self.listed.values())
        for subset, frames in self.listed.items():
            if frames:
                self.export.frames_listed.append((self.on_frame(subset, frames[0]), frames, False))


def _read_image(export: Export, image: Element, at: int) -> None:
    export.place, frame = f"image {image.get('name', at)}", image.get("id", "")
    size, subset = size_of(image.get("width"), image.get("height")), image.get("subset", "")
    work = export.start(str(image.attrib["name"]), size, is_answer=False, part=subset, task=image.get("task_id"))
    work.frame = int(frame) if frame.isdecimal() else None
    for position, shape in enumerate(image, 1):
        _add(export, work, shape, shape.get("label", ""), position)


def _read(export: Export, xml: Xml) -> None:
    video, tags = _Video(export), set()
    export.flags.add("occluded")
    for at, child in enumerate(xml.children()):
        tags.add(tag := child.tag)
        if tag == "image":
            _read_image(export, child, at)
        elif tag == "track":
            video.read_track(child, at)
        elif tag == "meta":
            export.place = "meta"
            video.read_meta(child)
        elif tag not in ("version", "tag"):
            export.place = ""
            raise export.error(f"CVAT's XML has no <{tag!s:.40}>, so this is another tool's, which cannot be read")
    if "track" in tags or "image" not in tags:
        video.list_frames()


def _with_texts(parent: Element, tag: str, **texts: object) -> Element:
    element = etree.SubElement(parent, tag)
    for name, text in texts.items():
        etree.SubElement(element, name).text = str(text)
    return element


def _write_meta(root: Element, writing: Writing) -> None:
    """Importers drop what the labels do not declare."""
    task = _with_texts(
        etree.SubElement(root, "meta"), "task", name=SIGNATURE, size=len(writing.pictures), mode="annotation"
    )
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for one in (one for picture in writing.pictures for one in picture.objects):
        for name, value in (dict(one.attributes) | {REVIEW: one.review}).items():
            values[one.label][name].add(text_of(value))
    labels = etree.SubElement(task, "labels")
    for label in writing.classes():
        declared = etree.SubElement(_with_texts(labels, "label", name=label, type="any"), "attributes")
        for name in sorted(values[label].keys() - {"occluded"}):
            choices = sorted(values[label][name])
            type = (
                "text"
                if name in writing.text_attributes
                else "checkbox"
                if {*choices} <= {"true", "false"}
                else "select"
            )
            choices = {"text": [""], "checkbox": ["false"]}.get(type, choices)
            _with_texts(
                declared,
                "attribute",
                name=name,
                mutable=False,
                input_type=type,
                default_value=choices[0],
                values="\n".join(choices),
            )


def _write_image(root: Element, picture: Picture, at: int, has_subsets: bool) -> None:
    """CVAT takes a name's last dot for its extension's, and places an image that it does not find by its id."""
    own = picture.work_of("cvat")
    name = own.image if own else picture.own_name("cvat")
    name += ".jpg" * ("." in name.rpartition("/")[2] and not is_picture(name))
    frame = next((work.frame for work in picture.works if work.frame is not None), at)
    image = etree.SubElement(root, "image", id=str(frame), name=name)
    if own and has_subsets:
        image.set("subset", own.part)
    for side, length in zip(("width", "height"), picture.size or (), strict=False):
        image.set(side, str(whole(length)))
    for one in picture.objects:
        attributes, numbers = {**one.attributes, REVIEW: one.review}, list(map(repr, one.row))
        fields = {"label": one.label, "occluded": str(int(is_set(attributes.pop("occluded", 0)))), "z_order": "0"}
        if one.format == "cvat":
            shape = etree.SubElement(image, "box", fields | dict(zip((*_CORNERS, "rotation"), numbers, strict=True)))
        else:
            shape = etree.SubElement(image, "polygon", fields, points=";".join(map(",".join, points_of(numbers))))
        for attribute, value in attributes.items():
            etree.SubElement(shape, "attribute", name=attribute).text = text_of(value)


def _write(writing: Writing) -> bytes:
    root = etree.Element("annotations")
    etree.SubElement(root, "version").text = "1.1"
    has_subsets = len({work.part for picture in writing.pictures if (work := picture.work_of("cvat"))}) > 1
    try:
        _write_meta(root, writing)
        for at, picture in enumerate(writing.pictures):
            _write_image(root, picture, at, has_subsets)
    except ValueError:
        raise InputError(
            ("to",), "A class, an image or an attribute has a control character, which XML forbids"
        ) from None
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def _wrote(start: bytes, end: bytes) -> bool:
    """A task of the same name, exported from CVAT, would have its id first."""
    return re.search(rf"<task>\s*<name>{SIGNATURE}</name>".encode(), start[:300]) is not None


_WRITER = Writer(
    "cvat", _write, {"opencv": "cvat", "quad": "quad", "polygon": "polygon"}, False, ".xml", "application/xml", _wrote
)
FORMAT = Format("xml", lambda export, xml: xml.tag == "annotations", _read, True, _WRITER)
