"""The options for exports, each declared once as a command-line flag and a form field.

Only the standard library is imported here, so that `rotiou --help` is quick.
"""

# `declare` returns a dataclass field, not a shared default.
# ruff: noqa: RUF009

from dataclasses import MISSING, dataclass, field
from typing import Any, Literal

# Each is a module of `exports.formats`. A file is offered to them in this order.
Kind = Literal[
    "coco",
    "coco_results",
    "datumaro",
    "geojson",
    "labelme",
    "cvat_rest",
    "label_studio",
    "cvat",
    "voc",
    "parquet",
    "ppocr",
    "csv",
    "dota_detections",
    "icdar",
    "yolo",
    "dota",
]
Target = Literal["label_studio", "cvat", "coco", "geojson", "csv", "parquet", "dota", "yolo_obb"]

_EACH = "For some exports only, write NAME=VALUE;NAME=VALUE."


def declare(default: Any, metavar: str | None, description: str, **bounds: float) -> Any:
    """Pydantic and the command line both read a field's metadata."""
    return field(default=default, metadata={"description": description, "metavar": metavar, **bounds})


def option(name: str) -> str:
    """An option as messages spell it, for the service and the command line at once."""
    return f"{name} (--{name.replace('_', '-')})"


@dataclass(frozen=True)
class ReadOptions:
    """What an export leaves open."""

    kind: Kind | None = declare(
        None, "KIND", "The kind of export, where it is not recognised. Files of another type are still recognised."
    )
    columns: str | None = declare(
        None, "COLUMNS", f"What rows of text hold: a known layout, or names such as class,score,cx,cy,w,h. {_EACH}"
    )
    encoding: str | None = declare(None, "NAME", f"The encoding of text that is not UTF-8, such as gbk. {_EACH}")
    format: str | None = declare(None, "FORMAT", "The format of a table's `box` column, such as opencv or quad.")
    angle_unit: Literal["deg", "rad"] | None = declare(None, None, "The unit of angles, for the format cxcywha.")
    clockwise: bool | None = declare(None, None, "Whether angles turn clockwise, for the format cxcywha.")
    image_size: str | None = declare(
        None, "WIDTHxHEIGHT", "The size in pixels, such as 1024x768, of images whose size no export states."
    )
    coco_format: Literal["opencv", "mmrotate", "detectron2"] | None = declare(
        None, None, "How five-number COCO boxes turn: degrees clockwise, radians clockwise, degrees counter-clockwise."
    )
    coco_shapes: Literal["segmentation", "bbox"] | None = declare(
        None, None, "What is scored of a COCO annotation that has both: by default its segmentation."
    )
    missing_files: str | None = declare(
        None,
        "{unseen,empty}",
        f"What it means that a labeler left no trace on an image: unseen, or empty if they drew nothing. {_EACH}",
    )
    class_names: str | None = declare(
        None, "NAMES", "Names for numbered classes: ship,buoy for YOLO's 0 and 1, or 41=ship,42=buoy for other ids."
    )
    classes: Literal["compare", "ignore"] | None = declare(
        None, None, "Compare classes even where exports have none in common, or ignore them and match by overlap alone."
    )
    pair_by: Literal["name", "path", "order"] = declare(
        "name", None, "Pair images by file name without extension, by their whole path, or by their position."
    )
    labeler_names: Literal["export", "path"] = declare(
        "export", None, "Take labelers from the export where it names them, or make each path or upload one labeler."
    )
    repeats: Literal["latest", "separate"] = declare(
        "latest", None, "Of one person's Label Studio annotations of an image, take the latest, or each by itself."
    )
    ground_truth: Literal["gold", "author"] = declare(
        "gold", None, "Score Label Studio annotations marked ground_truth as gold, or as their author's."
    )
    predictions: bool = declare(False, None, "Score Label Studio predictions too, each model version as a labeler.")


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    """Which shapes count, and as what. Lists and pairs are written with commas, or as JSON."""

    gold: str | None = declare(None, "LABELER", "The labeler whose work is taken to be right.")
    label_map: str | None = declare(None, "OLD=NEW,...", "Rename and merge classes first: vessel=ship.")
    min_score: float | None = declare(None, "SCORE", "Leave out the boxes whose score is below this.")


@dataclass(frozen=True, kw_only=True)
class MatchOptions(ShapeOptions):
    """What makes two shapes one object."""

    threshold: float = declare(0.5, "IOU", "The IoU that a match must reach.", ge=0, le=1)
    label_thresholds: str | None = declare(None, "CLASS=IOU,...", "Another threshold for some classes: buoy=0.3.")
    tolerance: float | None = declare(
        None, "PIXELS", "Shapes also match if each one's corners are this near the other's outline.", ge=0
    )


@dataclass(frozen=True, kw_only=True)
class AgreementOptions(MatchOptions):
    target: float | None = declare(None, "F1", "An F1 to give each labeler a verdict against.", ge=0, le=1)
    max_turn: float | None = declare(
        None, "DEGREES", "Matched boxes that face further apart than this are a conflict.", ge=0, le=180
    )
    text_attributes: str | None = declare(
        None, "NAME,...", "Attributes to compare by edit distance, beside those that the exports mark as text."
    )
    include: str | None = declare(None, "SECTION,...", "The report's sections to compute: by default all, or none.")


@dataclass(frozen=True, kw_only=True)
class ConsensusOptions(MatchOptions):
    to: Target = declare(MISSING, None, "The kind of export to write.")
    min_votes: int | None = declare(
        None, "N", "Keep objects that this many labelers drew: by default half of those who saw the image.", ge=1
    )
    rectangles: bool = declare(False, None, "Write the smallest rectangle around each quad or polygon.")
    from_name: str | None = declare(None, "NAME", "Label Studio's labels tag: by default the export's own, or label.")
    to_name: str | None = declare(None, "NAME", "Label Studio's image tag: by default the export's own, or image.")
    new_tasks: bool = declare(False, None, "Write Label Studio tasks for a new project, not predictions for its own.")


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(ShapeOptions):
    protocol: Literal["dota", "voc", "coco", "icdar"] = declare(MISSING, None, "How to match and to average.")
    max_detections: int | None = declare(None, "N", "Count only so many detections of a class on an image.", ge=1)
    intervals: bool = declare(False, None, "Give the difference between every two models a 95% interval.")
    max_suspects: int = declare(100, "N", "The most probable label errors to list for each model.", ge=0)
