"""Each operation is one plain function from a validated request to its result."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter

import rotiou
from rotiou import InputError
from rotiou.errors import Location
from rotiou.inputs.arrays import as_rows
from rotiou.inputs.conventions import ConventionFields, resolve_second, resolve_unsized
from rotiou.inputs.preparing import two_conventions
from rotiou.inputs.scoring import METRICS, Metric, choose_scoring
from rotiou_service.api import schemas
from rotiou_service.api.parsing import check_box_count
from rotiou_service.settings import Settings

Request = dict[str, Any]
_CONVENTION = tuple(ConventionFields.__annotations__)
_MOST_RADIANS = 4 * math.pi


@dataclass(frozen=True, slots=True)
class Operation:
    schema: TypeAdapter[Any]
    run: Callable[[Request, Settings], Any]
    # The values in its reply, as far as they are known beforehand.
    values: Callable[[Request], int] = lambda _: 0
    # Whether it spends its time in kernels, which release the GIL, and not in Python.
    threaded: bool = True
    # Whether the rows of several requests can be joined into one.
    mergeable: bool = False


def convention_of(request: Request) -> dict[str, Any]:
    return {name: request[name] for name in _CONVENTION if name in request}


def box_lists(request: Request) -> Iterator[tuple[Location, Any]]:
    for name in "a", "b", "boxes":
        if request.get(name) is not None:
            yield (name,), request[name]
    for index, image in enumerate(request.get("images", ())):
        for at, annotation in enumerate(image["annotations"]):
            yield ("images", index, "annotations", at, "boxes"), annotation["boxes"]


def box_count(request: Request) -> int:
    return sum([len(boxes) for _, boxes in box_lists(request)])


def _check_radians(request: Request) -> None:
    """A detector may wind an angle far; a caller over HTTP who does has almost surely sent degrees."""
    fields = convention_of(request)
    first = second = resolve_unsized(fields)
    if request.get("b_convention") is not None:
        second = resolve_second(request["b_convention"], fields, "b_convention")
    if first.degrees and second.degrees:
        return
    for loc, boxes in box_lists(request):
        if len(boxes) and not (second if loc == ("b",) else first).degrees:
            angles = np.abs(as_rows(boxes, 5, loc)[:, 4])
            if angles[angles.argmax()] > _MOST_RADIANS:
                message = (
                    "This angle is beyond 4π radians; if it is in degrees, use a format or angle_unit that says so"
                )
                raise InputError((*loc, int(np.argmax(angles > _MOST_RADIANS))), message, "angle_range")


def validate(operation: Operation, document: Any, settings: Settings) -> Request:
    request: Request = operation.schema.validator.validate_python(document)
    check_box_count(box_count(request), settings.max_boxes)
    _check_radians(request)
    return request


def check_reply_size(operation: Operation, request: Request, settings: Settings) -> None:
    rotiou.Budget(values=settings.max_values).spend(values=operation.values(request))


def _scored(request: Request, metric: Metric) -> dict[str, Any]:
    """The start of a reply: the metric and, where it has one, the enclosure that was used."""
    if metric in ("iou", "iof"):
        return {"metric": metric}
    conventions = two_conventions(convention_of(request), request.get("b_convention"))
    return {"metric": metric, "enclosure": choose_scoring(*conventions, metric, request.get("enclosure")).enclosure}


def _device(pairs: int, settings: Settings) -> Any:
    """A GPU scores every pair of a sparse matrix, so the very largest are left to the CPU, which skips most."""
    return settings.device if settings.cuda_min_pairs <= pairs <= settings.max_work // 8 else "cpu"


def _pairs(metric: Metric, request: Request, settings: Settings) -> dict[str, Any]:
    values = rotiou.pairwise(**request, metric=metric, device=_device(len(request["a"]), settings))
    return {**_scored(request, metric), "values": values}


def _loss(request: Request, _: Settings) -> dict[str, Any]:
    options = {name: value for name, value in request.items() if name not in ("a", "b")}
    try:
        loss = rotiou.loss(request["a"], request["b"], **options)
    except InputError as error:
        names: dict[Any, str] = {"pred": "a", "target": "b"}
        raise InputError(tuple(names.get(part, part) for part in error.loc), error.msg, error.type) from None
    return {**_scored(request, request.get("metric", "giou")), "values": loss.values, "gradient": loss.gradient}


def cell_count(request: Request) -> int:
    return len(request["a"]) * len(request["a"] if request.get("b") is None else request["b"])


def _matrix(request: Request, settings: Settings) -> dict[str, Any]:
    result = rotiou.matrix(**request, device=_device(cell_count(request), settings))
    cells = result._asdict() if isinstance(result, rotiou.SparseMatrix) else {"shape": result.shape, "values": result}
    return _scored(request, request.get("metric", "iou")) | cells


_PAIRS = TypeAdapter(schemas.PairsRequest)
OPERATIONS: dict[str, Operation] = {
    **{
        f"/{metric}": Operation(_PAIRS, partial(_pairs, metric), lambda r: len(r["a"]), mergeable=True)
        for metric in METRICS
    },
    "/loss": Operation(TypeAdapter(schemas.LossRequest), _loss, lambda r: 6 * len(r["a"]), mergeable=True),
    "/matrix": Operation(
        TypeAdapter(schemas.MatrixRequest), _matrix, lambda r: cell_count(r) if r.get("min_value") is None else 0
    ),
    "/nms": Operation(TypeAdapter(schemas.NmsRequest), lambda r, _: rotiou.nms(**r)._asdict()),
    "/convert": Operation(TypeAdapter(schemas.ConvertRequest), lambda r, _: {"boxes": rotiou.convert(**r)}),
    "/match": Operation(TypeAdapter(schemas.MatchRequest), lambda r, _: rotiou.match(**r)),
    "/agreement": Operation(TypeAdapter(schemas.AgreementRequest), lambda r, _: rotiou.agreement(**r), threaded=False),
    "/consensus": Operation(TypeAdapter(schemas.ConsensusRequest), lambda r, _: rotiou.consensus(**r), threaded=False),
}
