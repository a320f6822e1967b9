"""What a route is, and one call of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rotiou import Budget, Steps, steps_of
from rotiou_service.settings import Settings

# A validated request. It holds the library's keyword arguments.
Request = dict[str, Any]


def _none(_: Request) -> int:
    return 0


@dataclass(frozen=True, eq=False)
class Route:
    """A row of the table in `routes`. The router, the specification, /batch, metrics and warm-up all read it."""

    path: str
    summary: str
    description: str
    request: Any
    """A `TypeAdapter`, or for an upload a `Form`."""
    reply: Any
    """The type of its JSON reply, if it has one."""
    run: Callable[[Request, Call], Any]
    """Returns what to write as JSON, or a finished `Reply`."""
    example: Any
    """A request that works."""
    upload: bool = False
    """Whether it takes a form with files, and not JSON."""
    other_media: tuple[str, ...] = ()
    values: Callable[[Request], int] = _none
    """The values in its reply, as far as they are known beforehand."""
    remedy: str = "send fewer boxes at a time"
    """If those are too many."""
    least_work: int = 5_000
    """What it costs as an item of a batch, however small, in steps."""
    threaded: bool = True
    """Whether it spends its time in kernels, which release the GIL, and not in Python."""
    mergeable: bool = False
    """Whether the rows `a` and `b` of several requests can be joined into one."""

    @cached_property
    def steps(self) -> Callable[[Request, Call], Steps[Any]]:
        return steps_of(self.run)

    def check_reply_size(self, request: Request, max_values: int) -> None:
        Budget(values=max_values).spend(values=self.values(request), remedy=self.remedy)


@dataclass(slots=True)
class Call:
    route: Route
    body: bytes
    settings: Settings
    accept: str = ""
    content_type: str = ""
    request: Request | None = None
    """Once the body has been read."""
    budget: Budget = field(init=False)
    trial: bool = False
    """Whether the budget is only what may be spent at once, so that passing it is no fault."""


Routes = Mapping[str, Route]
