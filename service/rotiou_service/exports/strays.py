"""The files that lie among exports: lists of classes, which are read, and others, which are passed over."""

import math
import re

import yaml

from rotiou_service.exports.csv_files import csv_bytes
from rotiou_service.exports.documents import as_utf8
from rotiou_service.exports.export import Export
from rotiou_service.exports.files import File
from rotiou_service.exports.formats.yolo import REVIEW_FILE, REVIEW_HEADER
from rotiou_service.exports.option_values import for_export
from rotiou_service.exports.reading import Skipped
from rotiou_service.exports.values import name_of
from rotiou_service.options import option

CLASS_LIST = re.compile(r"(predefined_)?classes\.txt|.*\.(names|ya?ml)", re.IGNORECASE)
_DOCUMENT = re.compile(
    r"readme(\..*)?|licen[cs]e(\.txt)?|(notes|dataset_meta)\.json|label_?(map|colors)\.txt"
    r"|(filestate|rec_gt)\.txt",
    re.IGNORECASE,
)
# These are passed over only if they hold no boxes, as an image can have such a name too.
NAME_LIST = re.compile(r"(train|val|valid|test|trainval|default|labels)\.txt", re.IGNORECASE)

_OTHER_COCO_TASK = re.compile(r"(^|/)(captions|image_info|labels|person_keypoints|stuff|panoptic)_[^/]*\.json$")
_LONGEST_CLASS_LIST = 1 << 18


def is_document(name: str, file: File) -> bool:
    if name == REVIEW_FILE:
        return file.read().startswith(csv_bytes(REVIEW_HEADER, ()))
    return _DOCUMENT.fullmatch(name) is not None


def read_class_list(export: Export, file: File) -> None:
    """A YAML file of any name may describe a data set. One without `names` is about something else."""
    export.kind = "a list of classes"
    if file.size > _LONGEST_CLASS_LIST:
        raise export.error(f"This is too long for a list of classes; use {option('class_names')} instead")
    text = as_utf8(file.read(), for_export(export.reading.options, "encoding", export.name))[0].decode()
    if not file.path.lower().endswith((".yaml", ".yml")):
        names = [line for line in re.split("[\r\n]", text) if line.strip()]
    elif re.search(r"""(?m)(^|[{,])\s*["']?(names|kpt_shape)["']?\s*:""", text):
        # This loader makes only text, lists and dicts. The safe one also follows merge keys, without limit.
        described = yaml.load(text, yaml.BaseLoader)
        names = described.get("names") or []
        if shape := described.get("kpt_shape"):
            export.kept["key_point_numbers"] = min(math.prod(map(int, shape[:2])), 10_000)
    else:
        return
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if isinstance(names, str) or any(isinstance(name, list | dict) for _, name in pairs):
        raise export.error("Expected `names` to list one name for each class")
    found = {str(index): name_of(name) for index, name in pairs}
    differs = any(found.get(index, name) != name for index, name in export.class_names.items())
    if differs and export.reading.options.class_names is None:
        raise export.error(f"Another list in this export numbers the classes otherwise; set {option('class_names')}")
    export.class_names |= found


def in_reading_order(export: Export, files: list[File]) -> list[File]:
    """A data set's description comes first, as it may say how to read its lines. Beside COCO's instances, its files
    for other tasks list the same images again."""
    if any("instances_" in file.path and file.path.endswith(".json") for file in files):
        others = {file for file in files if _OTHER_COCO_TASK.search(file.path)}
        export.reading.skipped += sorted(Skipped(file.name, "", "COCO's files for other tasks") for file in others)
        files = [file for file in files if file not in others]
    return sorted(files, key=lambda file: not file.path.lower().endswith((".yaml", ".yml")))
