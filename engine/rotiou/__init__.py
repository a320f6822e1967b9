"""Exact IoU, GIoU, DIoU and CIoU of rotated boxes, their matrices, NMS and labeler agreement."""

from rotiou.conversion import AngleRange, convert
from rotiou.errors import DeviceError, InputError, LimitError, Location
from rotiou.evaluation.evaluate import evaluate
from rotiou.evaluation.protocols import Protocol
from rotiou.evaluation.results import ClassResult, Evaluation, ModelResult, Suspect
from rotiou.inputs.arrays import Floats, Ints, Name, offsets_of, ranges_of
from rotiou.inputs.conventions import FORMATS, ConventionFields
from rotiou.inputs.outlines import Outlines, concatenate_rows
from rotiou.inputs.preparing import find_faults
from rotiou.inputs.rows import checked_rows
from rotiou.inputs.scoring import METRICS, Enclosure, Metric
from rotiou.inputs.tables import as_table
from rotiou.joining import digest_of
from rotiou.json_text.lists import survey_lists
from rotiou.json_text.zeros import mostly_zero_rows
from rotiou.losses import Loss, loss
from rotiou.matching import Matching, match
from rotiou.overlap import SparseMatrix, ciou, diou, giou, iof, ios, iou, matrix, pairwise
from rotiou.parts import Parts, results_of
from rotiou.review.agreement import agreement
from rotiou.review.consensus import consensus
from rotiou.review.lazy import LazyConflicts
from rotiou.review.report import (
    Agreement,
    Bias,
    Conflict,
    ConflictType,
    Consensus,
    FusedImage,
    FusedObject,
    Interval,
    LabelerScore,
    PartScore,
    Section,
    Value,
)
from rotiou.runtime.budget import Budget
from rotiou.runtime.cache import warm_marker
from rotiou.runtime.collector import collector_paused
from rotiou.runtime.steps import Steps, steps_of, stepwise
from rotiou.runtime.threads import available_cores, get_threads, set_threads
from rotiou.runtime.warmup import start_device, warm_up_steps
from rotiou.suppression import Kept, Merge, Merged, Method, NmsMetric, nms
from rotiou.table import ShapeGroup, Table

__all__ = [
    "FORMATS",
    "METRICS",
    "Agreement",
    "AngleRange",
    "Bias",
    "Budget",
    "ClassResult",
    "Conflict",
    "ConflictType",
    "Consensus",
    "ConventionFields",
    "DeviceError",
    "Enclosure",
    "Evaluation",
    "Floats",
    "FusedImage",
    "FusedObject",
    "InputError",
    "Interval",
    "Ints",
    "Kept",
    "LabelerScore",
    "LazyConflicts",
    "LimitError",
    "Location",
    "Loss",
    "Matching",
    "Merge",
    "Merged",
    "Method",
    "Metric",
    "ModelResult",
    "Name",
    "NmsMetric",
    "Outlines",
    "PartScore",
    "Parts",
    "Protocol",
    "Section",
    "ShapeGroup",
    "SparseMatrix",
    "Steps",
    "Suspect",
    "Table",
    "Value",
    "agreement",
    "as_table",
    "available_cores",
    "checked_rows",
    "ciou",
    "collector_paused",
    "concatenate_rows",
    "consensus",
    "convert",
    "digest_of",
    "diou",
    "evaluate",
    "find_faults",
    "get_threads",
    "giou",
    "iof",
    "ios",
    "iou",
    "loss",
    "match",
    "matrix",
    "mostly_zero_rows",
    "nms",
    "offsets_of",
    "pairwise",
    "ranges_of",
    "results_of",
    "set_threads",
    "start_device",
    "steps_of",
    "stepwise",
    "survey_lists",
    "warm_marker",
    "warm_up_steps",
]
