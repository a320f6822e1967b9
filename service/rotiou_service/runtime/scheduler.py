"""Chooses where a request runs: at once, on a thread, or apart, which for the server is in a sidecar process."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from rotiou_service.api.answering import answer_together, estimated_work, merge_key, try_answer
from rotiou_service.api.calls import Call
from rotiou_service.api.writing import Reply
from rotiou_service.runtime.cohorts import in_cohort
from rotiou_service.runtime.metrics import Meter
from rotiou_service.runtime.queueing import Ledger, Queue
from rotiou_service.settings import MIB, Settings

# Parsed in about two milliseconds, which the event loop can spare.
_LARGEST_PARSED_HERE = MIB


class Apart(NamedTuple):
    """What answers the requests that would hold the GIL long, and how many it is given at a time."""

    answer: Callable[[Call], Reply]
    at_a_time: int


class Scheduler:
    def __init__(self, settings: Settings, apart: Apart, ledger: Ledger, meter: Meter) -> None:
        self._settings, self._answer_apart = settings, apart.answer
        self._threads = ThreadPoolExecutor(1 + apart.at_a_time, thread_name_prefix="queue")
        self._thread_queue = Queue(self._on_thread, settings.queue_work, ledger, meter)
        self._apart_queue = Queue(self._apart, settings.queue_work, ledger, meter, apart.at_a_time)

    async def _on_thread(self, calls: list[Call]) -> list[Reply]:
        return await asyncio.get_running_loop().run_in_executor(self._threads, answer_together, calls)

    async def _apart(self, calls: list[Call]) -> list[Reply]:
        (call,) = calls
        return [await asyncio.get_running_loop().run_in_executor(self._threads, self._answer_apart, call)]

    def at_once(self, call: Call) -> asyncio.Future[Reply | None] | None:
        """For a request that may be cheaper than its hand-over, or that is quick to find invalid."""
        route, small = call.route, len(call.body) <= self._settings.inline_bytes
        if route.upload or not (small or (route.threaded and len(call.body) <= _LARGEST_PARSED_HERE)):
            return None
        return in_cohort(try_answer(call, small))

    def enqueue(self, call: Call) -> asyncio.Future[Reply]:
        if call.route.threaded and call.request is not None:
            key = merge_key(call) if self._settings.batching else None
            return self._thread_queue.submit(call, estimated_work(call), key)
        return self._apart_queue.submit(call, estimated_work(call))
