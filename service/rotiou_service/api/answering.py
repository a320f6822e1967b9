"""From a body to a reply: parse, validate, run within the limits, write."""

import numpy as np

from rotiou import Budget, LimitError, Steps, steps_of, stepwise
from rotiou_service.api.calls import Call, Request
from rotiou_service.api.errors import REFUSALS
from rotiou_service.api.operations import cell_count
from rotiou_service.api.parsing import check_box_count, read_json
from rotiou_service.api.shapes import box_count
from rotiou_service.api.writing import Reply, error_reply, json_reply

# What a request may cost and still be run at once: about what it costs to hand it to a thread and back, a few times.
_TRIAL_WORK, _TRIAL_VALUES = 100_000, 20_000
# For estimates, in steps of work: a byte that is still to be parsed, a box, and a value to write.
_BYTE_WORK, _BOX_WORK, _VALUE_WORK = 10, 100, 5


@stepwise
def request_of(call: Call) -> Steps[Request]:
    if call.request is not None:
        return call.request
    route, max_boxes = call.route, call.settings.max_boxes
    if route.upload:
        request: Request = route.request.read(call.body, call.content_type)
    else:
        document = read_json(call.body, max_boxes)
        yield
        request = route.request.validator.validate_python(document)
    if len(call.body) > max_boxes:
        check_box_count(box_count(request), max_boxes)
    call.request = request
    return request


def estimated_work(call: Call) -> int:
    if call.request is None or not call.route.threaded:
        return len(call.body) * _BYTE_WORK
    searched = 0 if call.request.get("min_value") is None else cell_count(call.request)
    return box_count(call.request) * _BOX_WORK + call.route.values(call.request) * _VALUE_WORK + searched // 10


def merge_key(call: Call) -> str | None:
    """Equal for calls that differ only in their rows."""
    if call.request is None or not call.route.mergeable:
        return None
    a, b = call.request["a"], call.request["b"]
    if type(a) is not np.ndarray or type(b) is not np.ndarray or len(a) != len(b):
        return None
    options = [item for item in call.request.items() if item[0] not in ("a", "b")]
    return repr((call.route.path, a.shape[1:], b.shape[1:], options))


def _answer(request: Request, call: Call, budget: Budget, trial: bool) -> Steps[Reply]:
    call.budget, call.trial = budget, trial
    with budget:
        result = yield from call.route.steps(request, call)
    if type(result) is Reply:
        return result
    yield
    # A sparse cell is three numbers.
    numbers = 3 if type(result) is dict and "rows" in result else 1
    return json_reply(result, numbers * (budget.max_values - budget.values))


@stepwise
def answer(call: Call) -> Steps[Reply]:
    budget = Budget(call.settings.max_work, call.settings.max_values)
    try:
        return (yield from _answer(request_of(call), call, budget, False))
    except REFUSALS as error:
        return error_reply(error)


def try_answer(call: Call, is_small: bool) -> Steps[Reply | None]:
    """The reply to a request that is invalid, or that is small and takes next to no work, which is found out by trying.
    Otherwise None."""
    settings = call.settings
    try:
        request = yield from steps_of(request_of)(call)
        if is_small:
            yield
            budget = Budget(min(_TRIAL_WORK, settings.max_work), min(_TRIAL_VALUES, settings.max_values))
            try:
                return (yield from _answer(request, call, budget, True))
            except LimitError:
                pass
        call.route.check_reply_size(request, settings.max_values)
    except REFUSALS as error:
        return error_reply(error)
    return None


def answer_together(calls: list[Call]) -> list[Reply]:
    """One engine call for calls with one merge key. If any is bad, each is answered alone."""
    if len(calls) == 1:
        return [answer(calls[0])]
    requests, route, settings = [request_of(call) for call in calls], calls[0].route, calls[0].settings
    try:
        merged = requests[0] | {side: np.concatenate([request[side] for request in requests]) for side in "ab"}
        with Budget(settings.max_work, settings.max_values):
            result = route.run(merged, calls[0])
    except REFUSALS:
        return [answer(call) for call in calls]
    replies, start = [], 0
    for request in requests:
        rows = slice(start, start := start + len(request["a"]))
        own = {name: value[rows] if type(value) is np.ndarray else value for name, value in result.items()}
        replies.append(json_reply(own, route.values(request)))
    return replies
