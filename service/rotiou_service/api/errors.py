"""The one shape of every error."""

from typing import Any

from pydantic import ValidationError

from rotiou import InputError, LimitError, Location
from rotiou_service.api.parsing import BOX_FIELDS, REPEATED
from rotiou_service.api.replies import ErrorReply, Problem
from rotiou_service.api.shapes import LIST_TAG

_MOST_PROBLEMS, _LONGEST_KEY = 20, 80
# To list more faults than this would take far more memory than the request did.
_MOST_LISTED = 10_000


class Refusal(Exception):
    """A request that is answered with an error."""

    def __init__(self, status: int, msg: str, type: str, loc: Location = ("body",)) -> None:
        self.status, self.problem = status, _problem(loc, msg, type)


REFUSALS = (Refusal, InputError, LimitError, ValidationError, MemoryError)
_NO_MEMORY = "The service ran out of memory; try again, or send less at a time"


def _problem(loc: Location, msg: str, type: str) -> Problem:
    return {"loc": [part[:_LONGEST_KEY] if isinstance(part, str) else part for part in loc], "msg": msg, "type": type}


def _from_input_error(error: InputError) -> Problem:
    return _problem(("body", *error.loc), error.msg, error.type)


def _from_pydantic(error: Any) -> Problem:
    loc, msg, kind = tuple(part for part in error["loc"] if part != LIST_TAG), error["msg"], error["type"]
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        return _from_input_error(cause)
    if error["input"] is REPEATED:
        msg, kind = "This field is given twice", "duplicate"
    for at, name in enumerate(loc[:-2]):
        if name in BOX_FIELDS and isinstance(loc[at + 1], int):
            # The place is the box. After it come the name of its spelling and the place within it.
            inside = ", ".join(f"index {part}" if isinstance(part, int) else part for part in loc[at + 3 :])
            return _problem(("body", *loc[: at + 2]), f"{msg}, at {inside} of this box" if inside else msg, kind)
    return _problem(("body", *loc), msg, kind)


def describe(error: Exception) -> tuple[int, ErrorReply]:
    """The status and the body for one of `REFUSALS`."""
    if isinstance(error, Refusal):
        return error.status, {"detail": [error.problem]}
    if isinstance(error, MemoryError):
        return 503, {"detail": [_problem((), _NO_MEMORY, "out_of_memory")]}
    if isinstance(error, ValidationError):
        if error.error_count() > _MOST_LISTED:
            return 422, {"detail": [_problem(("body",), "Thousands of fields are unknown or wrong", "value_error")]}
        problems = error.errors(include_url=False)
        return 422, {"detail": [_from_pydantic(problem) for problem in problems[:_MOST_PROBLEMS]]}
    if isinstance(error, InputError):
        return 422, {"detail": [_from_input_error(error)]}
    return 413, {"detail": [_problem(("body",), str(error), "too_large")]}
