"""The shape of each reply that is not one of the library's own results. These serve the specification."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from rotiou import Enclosure, Metric
from rotiou_service.api.shapes import WrittenBox, about

_Shape = Annotated[list[int], about("The numbers of boxes in `a` and in `b`.")]


class _Scored(TypedDict):
    metric: Annotated[Metric, about("The one that was computed.")]
    enclosure: NotRequired[Annotated[Enclosure, about("The one that was used, for GIoU, DIoU and CIoU.")]]


class PairsReply(_Scored):
    values: Annotated[list[float], about("a[i] against b[i].")]


class LossReply(_Scored):
    values: Annotated[list[float], about("1 - metric, for a[i] against b[i].")]
    gradient: Annotated[list[list[float]], about("Of each value, by the five numbers of a[i].")]


class DenseMatrixReply(_Scored):
    shape: _Shape
    values: Annotated[list[list[float]], about("A row for each box of `a`.")]


class SparseMatrixReply(_Scored):
    """Cell (rows[k], cols[k]) holds values[k]. The cells are in row order."""

    shape: _Shape
    rows: Annotated[list[int], about("Indices in `a`.")]
    cols: Annotated[list[int], about("Indices in `b`.")]
    values: Annotated[list[float], about("Each is above `min_value`.")]


class NmsReply(TypedDict):
    keep: Annotated[list[int], about("Indices, best first. Ties go to the lower index.")]
    scores: Annotated[list[float], about("Their final scores.")]
    boxes: NotRequired[Annotated[list[WrittenBox], about("With `merge`: the box that stands for each group.")]]
    groups: NotRequired[Annotated[list[list[int]], about("With `merge`: the indices behind each kept box.")]]


class ConvertReply(TypedDict):
    boxes: Annotated[list[WrittenBox], about("In the order given, written as `to` says.")]


class BatchResult(TypedDict):
    """What the item's own route would answer."""

    status: Annotated[int, about("Its HTTP status.")]
    body: Annotated[dict[str, Any], about("Its reply, or its error.")]


class BatchReply(TypedDict):
    results: Annotated[list[BatchResult], about("One for each request, in order.")]


class Problem(TypedDict):
    loc: Annotated[list[str | int], about('The place at fault, such as ["body", "a", 17].')]
    msg: Annotated[str, about("How to mend it.")]
    type: Annotated[str, about("The kind of fault, for programs.")]


class ErrorReply(TypedDict):
    detail: Annotated[list[Problem], about("Up to 20 problems.")]


class Health(TypedDict):
    status: Annotated[Literal["ok"], about("The process answers.")]


class Readiness(TypedDict):
    status: Annotated[Literal["ready"], about("Every kernel is warm.")]
    device: Annotated[Literal["cpu", "cuda"], about("Where large calls run.")]
    device_name: Annotated[str, about("Its model.")]
    version: Annotated[str, about("Of rotiou.")]
