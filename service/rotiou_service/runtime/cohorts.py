"""Takes the requests that came together through their steps together.

A whole request's code is too much for a CPU's caches and branch predictor, and one step's is not. Under load, a small
agreement so takes half the time. There is no timer: a lone request waits only for a turn of the event loop.
"""

import asyncio
from contextvars import Context, copy_context
from typing import Any

from rotiou import Steps

# Each has its own context, which holds its budget.
type _Member = tuple[Context, Steps[Any], asyncio.Future[Any]]
_gathering: dict[asyncio.AbstractEventLoop, list[_Member]] = {}
# A larger cohort gains nothing.
_ENOUGH = 16


def in_cohort[Result](steps: Steps[Result]) -> asyncio.Future[Result]:
    """Runs after the first turn of the event loop in which no other joins."""
    loop = asyncio.get_running_loop()
    if (members := _gathering.get(loop)) is None:
        members = _gathering[loop] = []
        loop.call_soon(_gather, loop, 0)
    members.append((copy_context(), steps, result := loop.create_future()))
    return result


def _gather(loop: asyncio.AbstractEventLoop, before: int) -> None:
    if before < len(_gathering[loop]) < _ENOUGH:
        loop.call_soon(_gather, loop, len(_gathering[loop]))
    else:
        _run(_gathering.pop(loop))


def _run(members: list[_Member]) -> None:
    while members := [member for member in members if not member[2].done()]:
        for context, steps, result in members:
            try:
                context.run(next, steps)
            except StopIteration as end:
                result.set_result(end.value)
            except Exception as error:
                result.set_exception(error)
