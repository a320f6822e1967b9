"""Prometheus metrics in shared memory. Each worker writes only its own row, so counting takes no lock."""

import mmap
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from rotiou_service.api.routes import ROUTES
from rotiou_service.label_studio.addresses import HOOK_PATH

_PATHS = (*sorted(ROUTES), HOOK_PATH, "/healthz", "/readyz", "/metrics", "other")
# 499: the client left before its answer. Any status that is not listed counts as 0.
_STATUSES = (0, 200, 206, 304, 400, 401, 404, 405, 408, 413, 415, 422, 429, 499, 500, 503)
_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)
_BATCH_SIZES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0)
_GAUGES = {
    "rotiou_queue_requests": "Requests that are queued or running.",
    "rotiou_queue_work": "Their estimated work, in steps.",
    "rotiou_queue_bytes": "Bytes held for large bodies and unsent replies.",
}
QUEUE_REQUESTS, QUEUE_WORK, QUEUE_BYTES = range(len(_GAUGES))

# A row: the gauges, the histogram of batch sizes, and for each route its statuses and its histogram of seconds.
# A histogram is a count for each bound, one for the rest, and the sum.
_BATCHES = len(_GAUGES)
_FIRST_ROUTE, _ROUTE_SIZE = _BATCHES + len(_BATCH_SIZES) + 2, len(_STATUSES) + len(_SECONDS) + 2
_ROUTE_AT = {route: _FIRST_ROUTE + index * _ROUTE_SIZE for index, route in enumerate(_PATHS)}
_STATUS_AT = {status: index for index, status in enumerate(_STATUSES)}
_ROW = _FIRST_ROUTE + len(_PATHS) * _ROUTE_SIZE


class Meter:
    """One worker's row. A worker that replaces another goes on from its counts."""

    def __init__(self, cells: memoryview[float]) -> None:
        self.cells = cells
        for gauge in range(len(_GAUGES)):
            cells[gauge] = 0.0

    def _observe(self, at: int, bounds: tuple[float, ...], value: float) -> None:
        self.cells[at + bisect_left(bounds, value)] += 1
        self.cells[at + len(bounds) + 1] += value

    def count_request(self, path: str, status: int, seconds: float) -> None:
        at = _ROUTE_AT.get(path) or _ROUTE_AT["other"]
        self.cells[at + _STATUS_AT.get(status, 0)] += 1
        self._observe(at + len(_STATUSES), _SECONDS, seconds)

    def count_batch(self, size: int) -> None:
        self._observe(_BATCHES, _BATCH_SIZES, size)


def _add_histogram(
    family: HistogramMetricFamily, labels: list[str], bounds: tuple[float, ...], cells: np.ndarray
) -> None:
    counts = np.cumsum(cells[: len(bounds) + 1]).tolist()
    family.add_metric(labels, list(zip((*map(str, bounds), "+Inf"), counts, strict=True)), cells[len(bounds) + 1])


class Board:
    """All the rows. Made before the workers are forked."""

    def __init__(self, workers: int) -> None:
        self._memory = mmap.mmap(-1, 8 * _ROW * workers)

    def meter(self, worker: int) -> Meter:
        return Meter(memoryview(self._memory).cast("d")[worker * _ROW : (worker + 1) * _ROW])

    def collect(self) -> Iterator[Metric]:
        totals = np.frombuffer(self._memory).reshape(-1, _ROW).sum(axis=0)
        requests = CounterMetricFamily("rotiou_requests", "Requests answered.", labels=["route", "status"])
        seconds = HistogramMetricFamily(
            "rotiou_request_seconds", "From the headers to the last byte.", labels=["route"]
        )
        for route, at in _ROUTE_AT.items():
            for status in np.flatnonzero(totals[at : at + len(_STATUSES)]):
                requests.add_metric([route, str(_STATUSES[status])], totals[at + status])
            if totals[at : at + len(_STATUSES)].any():
                _add_histogram(seconds, [route], _SECONDS, totals[at + len(_STATUSES) :])
        batches = HistogramMetricFamily("rotiou_batch_size", "Queued requests in one engine call.")
        _add_histogram(batches, [], _BATCH_SIZES, totals[_BATCHES:])
        yield from (requests, seconds, batches)
        for at, (name, meaning) in enumerate(_GAUGES.items()):
            yield GaugeMetricFamily(name, meaning, totals[at])

    def render(self) -> bytes:
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry)
