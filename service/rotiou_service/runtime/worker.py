"""One process that takes requests: uvicorn around the app."""

import signal
import socket
import time
from collections.abc import Callable
from typing import Any

import uvicorn
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from rotiou_service.api.routes import ROUTES
from rotiou_service.app import App, add_metrics, build_app
from rotiou_service.runtime.logs import AccessLog
from rotiou_service.runtime.metrics import Board
from rotiou_service.runtime.observer import Observer
from rotiou_service.runtime.processes import STOP_SIGNALS
from rotiou_service.runtime.protocol import Protocol
from rotiou_service.runtime.scheduler import Apart
from rotiou_service.runtime.sidecar import Door
from rotiou_service.settings import Settings

# Longer than the idle time of common proxies, so that the proxy is the one to close.
_KEEP_ALIVE = 75
# uvicorn ticks ten times a second.
_TICKS_FOR_A_WATCH = 3


class _ServerApp(App):
    middleware_stack: ASGIApp

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Any:
        """FastAPI's own call is for lifespans and telemetry, of which the server has neither."""
        scope["app"] = self
        return self.middleware_stack(scope, receive, send)

    def build_middleware_stack(self) -> ASGIApp:
        """Without FastAPI's own layers for errors, which cost a tenth of a small request: `Observer` does their job."""
        route: Any
        for route in self.routes:
            if route.path not in ROUTES:
                route.app = AsyncExitStackMiddleware(route.app)
        app: ASGIApp = self.router.middleware_stack
        for layer, arguments, options in reversed(self.user_middleware):
            app = layer(app, *arguments, **options)
        return app


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, settings: Settings, log: AccessLog, orphaned: Callable[[], bool]
    ) -> None:
        super().__init__(config)
        self._settings, self._log, self._orphaned = settings, log, orphaned
        self.stop_by = 0.0

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.stop_by = time.monotonic() + self._settings.shutdown_timeout
        await super().shutdown(sockets)

    async def on_tick(self, counter: int) -> bool:
        self._log.flush()
        if counter % _TICKS_FOR_A_WATCH == 0:
            now = time.monotonic()
            connection: Any
            for connection in list(self.server_state.connections):
                connection.watch(now, self._settings)
        return await super().on_tick(counter) or self._orphaned()


def run_worker(
    settings: Settings,
    listeners: list[socket.socket],
    board: Board,
    slot: int,
    door: Door | None,
    device_name: str,
    orphaned: Callable[[], bool],
    wait_for_port: Callable[[], None] = lambda: None,
) -> None:
    meter, log = board.meter(slot), AccessLog()
    # One request runs and the next waits at the door, so that a sidecar is not idle during the hand-over.
    app = build_app(settings, meter, Apart(door.answer, 2) if door else None, device_name, _ServerApp)
    add_metrics(app, settings, board)
    app.add_middleware(Observer, meter, log if settings.access_log else None)
    app.middleware_stack = app.build_middleware_stack()
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # The stand-in is about to go, so it keeps no connection open.
        headers=[] if door else [("connection", "close")],
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=settings.shutdown_timeout if door else 1,  # type: ignore[arg-type]
    )
    server = _Server(config, settings, log, orphaned)
    wait_for_port()
    # uvicorn ends by raising again the signal that stopped it. That must not kill the process before its last replies.
    for number in STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    server.run(listeners)
    log.flush()
    if app.state.live_column:
        app.state.live_column.drain(server.stop_by - time.monotonic())


def run_stand_in(settings: Settings, listeners: list[socket.socket], orphaned: Callable[[], bool]) -> None:
    """Answers /healthz, and 503 to the rest, while the kernels compile."""
    run_worker(settings, listeners, Board(1), 0, None, "", orphaned)
