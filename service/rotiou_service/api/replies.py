"""The shape of each reply that is not one of the library's own results. These serve the specification."""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from rotiou.inputs.scoring import Enclosure, Metric
from rotiou_service.api.schemas import about


class _Scored(TypedDict):
    metric: Metric
    enclosure: NotRequired[Annotated[Enclosure, about("The one that was used, for GIoU, DIoU and CIoU.")]]


class PairsReply(_Scored):
    values: Annotated[list[float], about("a[i] against b[i].")]


class LossReply(_Scored):
    values: Annotated[list[float], about("1 - metric, for a[i] against b[i].")]
    gradient: Annotated[list[list[float]], about("Of each value, by the five numbers of a[i].")]


class DenseMatrixReply(_Scored):
    shape: list[int]
    values: Annotated[list[list[float]], about("A row for each box of `a`.")]


class SparseMatrixReply(_Scored):
    """Cell (rows[k], cols[k]) holds values[k]. The cells are in row order."""

    shape: list[int]
    rows: list[int]
    cols: list[int]
    values: list[float]


class NmsReply(TypedDict):
    keep: Annotated[list[int], about("Indices, best first. Ties go to the lower index.")]
    scores: Annotated[list[float], about("Their final scores.")]


class ConvertReply(TypedDict):
    boxes: list[list[float]]


class BatchResult(TypedDict):
    """What the item's own route would answer."""

    status: int
    body: dict[str, Any]


class BatchReply(TypedDict):
    results: list[BatchResult]


class Problem(TypedDict):
    loc: Annotated[list[str | int], about('The place at fault, such as ["body", "a", 17].')]
    msg: Annotated[str, about("How to mend it.")]
    type: str


class ErrorReply(TypedDict):
    detail: list[Problem]


class Health(TypedDict):
    status: Literal["ok"]


class Readiness(TypedDict):
    status: Literal["ready"]
    device: Literal["cpu", "cuda"]
    device_name: str
    version: str
