"""One process that takes requests: uvicorn around the gateway."""

import gc
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp

from rotiou import DeviceError
from rotiou.runtime.warmup import start_device
from rotiou_service.api.errors import Refusal
from rotiou_service.app import create_app, refused
from rotiou_service.runtime.gateway import Gateway
from rotiou_service.runtime.logs import AccessLog, logger
from rotiou_service.runtime.metrics import Board
from rotiou_service.runtime.protocol import Protocol
from rotiou_service.runtime.queueing import Ledger
from rotiou_service.runtime.scheduler import Scheduler
from rotiou_service.runtime.sidecar import Sidecar
from rotiou_service.runtime.upload import interrupt_stalled_uploads
from rotiou_service.settings import Settings

START_FAILED = 3
# Longer than the idle time of common proxies, so that the proxy is the one to close.
_KEEP_ALIVE = 75
_TICKS_A_SECOND = 10


class _Server(uvicorn.Server):
    """uvicorn has no timeout for a client that stalls in its headers or stops reading, so each tick looks for them."""

    def __init__(self, config: uvicorn.Config, timeout: float, log: AccessLog, must_stop: Callable[[], bool]) -> None:
        super().__init__(config)
        self._timeout, self._log, self._must_stop = timeout, log, must_stop
        self._stalled: dict[tuple[Any, Any], float] = {}

    def _drop_stalled_clients(self) -> None:
        now, stalled = time.monotonic(), {}
        connection: Any
        for connection in list(self.server_state.connections):
            cycle = connection.cycle
            awaits_request = (cycle is None or cycle.response_complete) and connection.timeout_keep_alive_task is None
            if (
                awaits_request
                or connection.flow.write_paused
                or (cycle and cycle.response_started and not cycle.response_complete)
            ):
                since = stalled[connection, cycle] = self._stalled.get((connection, cycle), now)
                if now - since > self._timeout:
                    connection.transport.abort()
        self._stalled = stalled

    async def on_tick(self, counter: int) -> bool:
        self._log.flush()
        if counter % _TICKS_A_SECOND == 0:
            self._drop_stalled_clients()
            interrupt_stalled_uploads(self._timeout)
        return await super().on_tick(counter) or self._must_stop()


class _Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        """Starlette's own refusal is plain text."""
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        return refused(Refusal(400, "This origin, method or header is not allowed from a browser", "cors", ("header",)))


def _with_cors(app: ASGIApp, settings: Settings) -> ASGIApp:
    if not settings.cors_origins:
        return app
    return _Cors(
        app,
        allow_origins=[origin.strip() for origin in settings.cors_origins.split(",")],
        allow_methods=["GET", "POST"],
        allow_headers=["authorization", "content-type", "x-request-id"],
        expose_headers=["retry-after", "x-request-id", "x-metric", "x-enclosure"],
    )


def _serve(
    settings: Settings,
    listener: socket.socket,
    board: Board,
    slot: int,
    sidecar: Sidecar | None,
    device_name: str | None,
    stopping: Callable[[], bool],
) -> None:
    meter, log = board.meter(slot), AccessLog()
    ledger = Ledger(settings.queue_bytes, meter)
    scheduler = Scheduler(settings, sidecar, ledger, meter) if sidecar else None
    gateway = Gateway(create_app(settings, board, device_name), settings, scheduler, ledger, meter, log)
    config = uvicorn.Config(
        _with_cors(gateway, settings),
        http=Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # The process that stands in during the start is about to go, so it keeps no connection open.
        headers=[] if sidecar else [("connection", "close")],
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=settings.shutdown_timeout if sidecar else 1,  # type: ignore[arg-type]
    )

    def must_stop() -> bool:
        # Without its sidecar a worker makes way for a new one: a process with threads cannot safely fork another.
        return stopping() or (sidecar is not None and not sidecar.is_alive())

    _Server(config, settings.client_timeout, log, must_stop).run([listener])
    log.flush()


def run_stand_in(settings: Settings, listener: socket.socket, board: Board, stopping: Callable[[], bool]) -> int:
    """Answers /healthz, and 503 to the rest, while the kernels compile."""
    _serve(settings, listener, board, 0, None, None, stopping)
    return 0


def run_worker(
    settings: Settings, listener: socket.socket, board: Board, stopping: Callable[[], bool], slot: int
) -> int:
    sidecar = Sidecar(settings, listener, lambda: start_device(settings.device))
    try:
        device_name = start_device(settings.device)
        sidecar.wait_until_ready()
    except (DeviceError, EOFError) as error:
        logger.error(f"A worker could not start: {error}")
        sidecar.stop()
        return START_FAILED
    # The event loop waits this long for the GIL each time that a thread is busy in Python.
    sys.setswitchinterval(0.001)
    # By default the requests in flight alone are enough to start a collection, which finds nothing.
    gc.set_threshold(10_000)
    _serve(settings, listener, board, slot, sidecar, device_name, stopping)
    sidecar.stop()
    return 0
