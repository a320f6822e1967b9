"""Many requests in one. They share one set of limits, and a bad one fails alone."""

from typing import Any

from pydantic import TypeAdapter

from rotiou import Budget, InputError, LimitError
from rotiou_service.api.calls import Call, Request, Route, Routes
from rotiou_service.api.errors import REFUSALS, describe
from rotiou_service.api.parsing import check_box_count
from rotiou_service.api.schemas import BatchItem
from rotiou_service.api.shapes import box_count

_ITEM = TypeAdapter(BatchItem)


def _failure(error: Exception) -> dict[str, Any]:
    status, body = describe(error)
    return {"status": status, "body": body}


def _checked(routes: Routes, item: Any, max_values: int) -> tuple[Route, Request] | dict[str, Any]:
    """What to run, or the item's result if it is refused."""
    try:
        item = _ITEM.validator.validate_python(item)
        if (route := routes.get(item["path"])) is None:
            raise InputError(("path",), f"Expected one of {', '.join(routes)}", "unknown_path")
        request = route.request.validator.validate_python(item["body"])
        route.check_reply_size(request, max_values)
    except REFUSALS as error:
        return _failure(error)
    return route, request


def run_batch(routes: Routes, batch: Request, call: Call) -> dict[str, Any]:
    settings, budget = call.settings, call.budget
    if len(batch["requests"]) > settings.max_batch_items:
        raise LimitError(f"This batch has more than the limit of {settings.max_batch_items:,} items; send fewer")
    results = [_checked(routes, item, settings.max_values) for item in batch["requests"]]
    runnable = [(index, *item) for index, item in enumerate(results) if isinstance(item, tuple)]
    check_box_count(sum(box_count(request) for _, _, request in runnable), settings.max_boxes)
    Budget(values=budget.values).spend(values=sum(route.values(request) for _, route, request in runnable))
    least_work = sum(route.least_work for _, route, _ in runnable)
    if least_work > budget.work:
        raise LimitError(
            f"These items need more than the limit of {budget.max_work:,} steps of work; send fewer at a time"
        )
    budget.spend(least_work)
    # An item's reply is JSON, whatever the client accepts.
    call.accept = ""
    for index, route, request in runnable:
        unspent = budget.values
        try:
            results[index] = {"status": 200, "body": route.run(request, call)}
        except REFUSALS as error:
            if call.trial and isinstance(error, LimitError):
                raise
            results[index], budget.values = _failure(error), unspent
    return {"results": results}
