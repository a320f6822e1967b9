"""Optional limits on what calls may cost. The library sets none; a server sets one for each request."""

from collections.abc import Callable
from contextvars import ContextVar
from types import TracebackType

from rotiou.errors import LimitError

UNLIMITED = 2**62
_FEWER_BOXES = "send fewer boxes at a time"


class Budget:
    """Inside `with Budget(...)`, calls raise `LimitError` once together they pass a limit.

    `work` counts pairs of boxes compared, or steps of like cost. `values` counts results held or returned.
    """

    __slots__ = ("_token", "max_values", "max_work", "values", "work")

    def __init__(self, work: int = UNLIMITED, values: int = UNLIMITED) -> None:
        self.max_work = self.work = work
        self.max_values = self.values = values

    def __enter__(self) -> Budget:
        self._token = _active.set(self)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        _active.reset(self._token)

    def spend(self, work: int = 0, values: int = 0, remedy: str = _FEWER_BOXES) -> None:
        """`remedy` is what the refusal tells the caller to do."""
        self.work -= work
        if self.work < 0:
            raise LimitError(
                f"This needs more than the limit of {self.max_work:,} steps of work, "
                f"as when very many boxes overlap; {remedy}"
            )
        if values:
            self.hold(self.max_values - self.values + values, remedy)
            self.values -= values

    def hold(self, values: int, remedy: str = _FEWER_BOXES) -> None:
        """For values that are let go again: they must fit the limit, and are not spent."""
        if values > self.max_values:
            raise LimitError(f"This needs more than the limit of {self.max_values:,} values; {remedy}")


class _NoLimits(Budget):
    """Counts nothing, so that every call outside a budget can share it."""

    __slots__ = ()

    def spend(self, work: int = 0, values: int = 0, remedy: str = _FEWER_BOXES) -> None:
        pass


_active: ContextVar[Budget] = ContextVar("budget", default=_NoLimits())  # noqa: B039
current_budget: Callable[[], Budget] = _active.get
