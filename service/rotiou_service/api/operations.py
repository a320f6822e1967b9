"""Each operation is one plain function from a validated request to its result."""

from typing import Any

import rotiou
from rotiou import FORMATS, ConventionFields, InputError, Metric, Steps, steps_of, stepwise
from rotiou_service.api.calls import Call, Request
from rotiou_service.api.downloads import zip_reply
from rotiou_service.api.shapes import convention_of_b
from rotiou_service.api.writing import NPY, ZIP, Reply, npy_reply
from rotiou_service.exports import evaluation_spreadsheets, spreadsheets
from rotiou_service.settings import Settings

_ENCLOSED = frozenset({"giou", "diou", "ciou"})
_LARGE_PROJECT_BYTES = 100_000


def _scored(request: Request, metric: Metric) -> dict[str, Any]:
    """The start of a reply: the metric and, where it has one, the enclosure that was used."""
    if metric not in _ENCLOSED:
        return {"metric": metric}
    upright = FORMATS[request["format"]].width == FORMATS[convention_of_b(request)["format"]].width == 4
    return {"metric": metric, "enclosure": request.get("enclosure") or ("aabb" if upright else "hull")}


def _device(pairs: int, settings: Settings) -> Any:
    """A GPU scores every pair of a sparse matrix, so the very largest are left to the CPU, which skips most."""
    on_gpu = settings.device != "cpu" and settings.cuda_min_pairs <= pairs <= settings.max_work // 8
    return settings.device if on_gpu else "cpu"


def pairs(metric: Metric, request: Request, call: Call) -> dict[str, Any]:
    values = rotiou.pairwise(**request, metric=metric, device=_device(len(request["a"]), call.settings))
    return {**_scored(request, metric), "values": values}


def loss(request: Request, _: Call) -> dict[str, Any]:
    options = {name: value for name, value in request.items() if name not in ("a", "b")}
    try:
        result = rotiou.loss(request["a"], request["b"], **options)
    except InputError as error:
        names: dict[Any, str] = {"pred": "a", "target": "b"}
        raise InputError(tuple(names.get(part, part) for part in error.loc), error.msg, error.type) from None
    return {**_scored(request, request.get("metric", "giou")), "values": result.values, "gradient": result.gradient}


def cell_count(request: Request) -> int:
    return len(request["a"]) * len(request["a"] if request.get("b") is None else request["b"])


def dense_cell_count(request: Request) -> int:
    return cell_count(request) if request.get("min_value") is None else 0


def matrix(request: Request, call: Call) -> dict[str, Any] | Reply:
    as_npy = NPY in call.accept
    if as_npy and request.get("min_value") is not None:
        message = "A .npy reply is a dense matrix; leave min_value out, or accept application/json"
        raise InputError(("min_value",), message, "contradiction")
    result = rotiou.matrix(**request, device=_device(cell_count(request), call.settings))
    scored = _scored(request, request.get("metric", "iou"))
    if as_npy:
        return npy_reply(result, tuple((f"x-{name}".encode(), value.encode()) for name, value in scored.items()))
    if isinstance(result, rotiou.SparseMatrix):
        return scored | result._asdict()
    return {**scored, "shape": result.shape, "values": result}


def _written(value: Any) -> Any:
    return value.tolist() if isinstance(value, rotiou.Outlines) else value


def nms(request: Request, _: Call) -> dict[str, Any]:
    return {name: _written(value) for name, value in rotiou.nms(**request)._asdict().items()}


def convert(request: Request, _: Call) -> dict[str, Any]:
    return {"boxes": _written(rotiou.convert(**request))}


@stepwise
def agreement(request: Request, call: Call) -> Steps[rotiou.Agreement | Reply]:
    if ZIP not in call.accept:
        # Many conflicts are written sooner from their records, and a few from objects. A batch has small items.
        is_large = len(call.body) > _LARGE_PROJECT_BYTES and call.route.path == "/agreement"
        return (yield from steps_of(rotiou.agreement)(**request, lazy_conflicts=is_large))
    options = dict(request)
    convention = {name: options.pop(name) for name in ConventionFields.__annotations__ if name in options}
    table = rotiou.as_table(options.pop("images"), **convention)
    report = rotiou.agreement(table, **options, lazy_conflicts=True)
    return zip_reply(spreadsheets(report, table), "agreement", report.warnings)


def evaluation(request: Request, call: Call) -> rotiou.Evaluation | Reply:
    result = rotiou.evaluate(**request)
    return zip_reply(evaluation_spreadsheets(result), "evaluation", result.warnings) if ZIP in call.accept else result


def library_call(function: Any) -> Any:
    """For a function whose keywords are the request and whose result is the reply."""
    return lambda request, _: function(**request)
