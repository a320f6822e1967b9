"""Calls that can pause between their steps, so that a server can take many small ones through each step together."""

from collections.abc import Callable, Generator
from functools import wraps
from inspect import signature
from typing import Any, get_args

type Steps[Result] = Generator[None, None, Result]


def stepwise[**Given, Result](steps: Callable[Given, Steps[Result]]) -> Callable[Given, Result]:
    """Makes a generator an ordinary function, which never pauses unless it is called through `steps_of`."""

    @wraps(steps)
    def call(*arguments: Given.args, **options: Given.kwargs) -> Result:
        running = steps(*arguments, **options)
        try:
            while True:
                next(running)
        except StopIteration as end:
            result: Result = end.value
        return result

    own = signature(steps)
    vars(call).update(steps=steps, __signature__=own.replace(return_annotation=get_args(own.return_annotation)[0]))
    return call


def steps_of[Result](function: Callable[..., Result]) -> Callable[..., Steps[Result]]:
    """A function that is not `stepwise` is one step."""
    if steps := getattr(function, "steps", None):
        return steps  # type: ignore[no-any-return]

    def one_step(*arguments: Any, **options: Any) -> Steps[Result]:
        yield from ()
        return function(*arguments, **options)

    return one_step
