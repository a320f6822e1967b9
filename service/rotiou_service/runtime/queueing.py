"""A bounded queue. It knows nothing of HTTP, and has no timer: a lone job never waits."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Any

from rotiou_service.runtime.metrics import QUEUE_BYTES, QUEUE_REQUESTS, QUEUE_WORK, Meter

# Keeps the first job of a batch from waiting long on the others.
_LARGEST_BATCH = 128
# The least that a job counts for, so that the queue's length is bounded too.
_LEAST_WORK = 100_000


class Full(Exception):
    """There is no room for more."""


class Ledger:
    """The bytes that one worker holds for bodies and for replies not yet sent."""

    def __init__(self, limit: int, meter: Meter) -> None:
        self._limit, self._meter = limit, meter
        self._bodies = self._replies = 0
        self._drained = asyncio.Event()

    def check_room(self, size: int, own: int = 0) -> None:
        """For `size` more bytes of a body that holds `own` already. A body that is alone always fits."""
        held = self._bodies + self._replies
        if held > own and held + size > self._limit:
            raise Full

    def change(self, bodies: int = 0, replies: int = 0) -> None:
        self._bodies += bodies
        self._replies += replies
        self._meter.cells[QUEUE_BYTES] = self._bodies + self._replies
        self._drained.set()

    async def room_for_replies(self) -> None:
        """A small request can have a huge reply, so nothing more is run while clients are slow to read theirs."""
        while self._replies > self._limit:
            self._drained.clear()
            await self._drained.wait()


@dataclass(slots=True, eq=False)
class _Job[Item, Result]:
    item: Item
    work: int
    key: Hashable | None
    result: asyncio.Future[Result]


class Queue[Item, Result]:
    """Each of its `runners` takes the next job. Those that wait with the same key are run with it."""

    def __init__(
        self,
        run: Callable[[list[Item]], Awaitable[list[Result]]],
        max_work: int,
        ledger: Ledger,
        meter: Meter,
        runners: int = 1,
    ) -> None:
        self._run, self._max_work, self._ledger, self._meter = run, max_work, ledger, meter
        self._waiting: deque[_Job[Item, Result]] = deque()
        self._work = 0
        self._most_runners, self._runners = runners, set[asyncio.Task[Any] | None]()

    def _count(self, job: _Job[Item, Result], sign: int) -> None:
        self._work += sign * job.work
        self._meter.cells[QUEUE_WORK] += sign * job.work
        self._meter.cells[QUEUE_REQUESTS] += sign

    def submit(self, item: Item, work: int, key: Hashable | None = None) -> asyncio.Future[Result]:
        """Cancel the future to abandon the job. An empty queue takes a job of any size."""
        job: _Job[Item, Result] = _Job(item, max(work, _LEAST_WORK), key, asyncio.get_running_loop().create_future())
        if self._work and self._work + job.work > self._max_work:
            raise Full
        self._count(job, 1)
        self._waiting.append(job)
        job.result.add_done_callback(lambda _: self._drop(job))
        if len(self._runners) < self._most_runners:
            self._runners.add(asyncio.create_task(self._drain()))
        return job.result

    def _drop(self, job: _Job[Item, Result]) -> None:
        if job.result.cancelled() and job in self._waiting:
            self._waiting.remove(job)
            self._count(job, -1)

    def _next_batch(self) -> list[_Job[Item, Result]]:
        batch = [self._waiting.popleft()]
        if batch[0].key is not None:
            batch += [job for job in self._waiting if job.key == batch[0].key][: _LARGEST_BATCH - 1]
            for job in batch[1:]:
                self._waiting.remove(job)
        return batch

    async def _run_batch(self, batch: list[_Job[Item, Result]]) -> None:
        self._meter.count_batch(len(batch))
        try:
            for job, result in zip(batch, await self._run([job.item for job in batch]), strict=True):
                if not job.result.done():
                    job.result.set_result(result)
        except Exception as error:
            for job in batch:
                if not job.result.done():
                    job.result.set_exception(error)
        finally:
            for job in batch:
                self._count(job, -1)

    async def _drain(self) -> None:
        while self._waiting:
            await self._ledger.room_for_replies()
            if self._waiting:
                await self._run_batch(self._next_batch())
                # Lets the callers enter their replies in the ledger.
                await asyncio.sleep(0)
        self._runners.remove(asyncio.current_task())
