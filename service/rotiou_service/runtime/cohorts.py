"""Takes the requests that came together through their steps together.

A whole request's code is too much for a CPU's caches and branch predictor, and one step's is not. Under load, a small
agreement so takes a third less time. No request waits for others to come.
"""

import asyncio
from contextvars import Context, copy_context
from typing import Any

from rotiou import Steps

# Each has its own context, which holds its budget.
type _Member = tuple[Context, Steps[Any], asyncio.Future[Any]]
_gathering: dict[asyncio.AbstractEventLoop, list[_Member]] = {}


def in_cohort[Result](steps: Steps[Result]) -> asyncio.Future[Result]:
    """Runs in the event loop's next turn."""
    loop = asyncio.get_running_loop()
    if (members := _gathering.get(loop)) is None:
        members = _gathering[loop] = []
        loop.call_soon(_run, loop)
    members.append((copy_context(), steps, result := loop.create_future()))
    return result


def _run(loop: asyncio.AbstractEventLoop) -> None:
    members = _gathering.pop(loop)
    while members := [member for member in members if not member[2].done()]:
        for context, steps, result in members:
            try:
                context.run(next, steps)
            except StopIteration as end:
                result.set_result(end.value)
            except Exception as error:
                result.set_exception(error)
