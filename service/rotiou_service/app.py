"""The FastAPI app: the table's routes, health, the specification and the pages."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

import rotiou
from rotiou_service.api.answering import answer
from rotiou_service.api.errors import Refusal
from rotiou_service.api.replies import Health, Readiness
from rotiou_service.api.routes import ROUTES
from rotiou_service.api.specification import DESCRIPTION, TAKES_KEY, complete, error_responses
from rotiou_service.api.writing import error_reply
from rotiou_service.label_studio.hook import add_hook
from rotiou_service.runtime.endpoints import NO_KEY, NOT_READY, Endpoint, carries_key, http_error_reply
from rotiou_service.runtime.metrics import Board, Meter
from rotiou_service.runtime.queueing import Ledger
from rotiou_service.runtime.scheduler import Apart, Scheduler
from rotiou_service.runtime.sending import ReplyResponse
from rotiou_service.runtime.warming import load_kernels
from rotiou_service.settings import Settings, read_settings

_OUR_HEADERS = (
    "content-disposition",
    "retry-after",
    "x-request-id",
    "x-metric",
    "x-enclosure",
    "x-summary",
    "x-warnings",
)
_PLAYGROUND = Path(__file__).parent / "playground"


class App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        if "x-formats" not in document:
            complete(document)
        return document


class _Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        """Starlette's own refusal is plain text."""
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        refusal = Refusal(400, "This origin, method or header is not allowed from a browser", "cors", ("header",))
        return ReplyResponse(error_reply(refusal))


async def _http_error(_: Request, error: Any) -> Response:
    return ReplyResponse(http_error_reply(error))


def _add_operations(app: FastAPI, settings: Settings, scheduler: Scheduler | None, ledger: Ledger) -> None:
    for path, route in ROUTES.items():
        endpoint = Endpoint(route, settings, scheduler, ledger)
        app.post(
            path,
            operation_id=path[1:].replace("/", "_"),
            summary=route.summary,
            description=route.description,
            tags=["Operations"],
            openapi_extra=TAKES_KEY,
        )(endpoint.after_dependencies)
        added: Any = app.routes[-1]
        if not added.dependant.dependencies:
            added.app = endpoint.without_dependencies


def _add_health(app: FastAPI, settings: Settings, device_name: str | None) -> None:
    @app.get("/healthz", operation_id="healthz", summary="Alive", tags=["Health"])
    async def health() -> Health:
        """Answers from the start, while kernels are still compiling."""
        return {"status": "ok"}

    @app.get(
        "/readyz",
        operation_id="readyz",
        summary="Ready",
        tags=["Health"],
        response_model=Readiness,
        responses=error_responses(503),
    )
    async def readiness() -> Readiness | Response:
        """Answers 200 once every kernel is warm, and names the device."""
        if device_name is None:
            return ReplyResponse(NOT_READY)
        return {"status": "ready", "device": settings.device, "device_name": device_name, "version": app.version}


def add_metrics(app: FastAPI, settings: Settings, board: Board) -> None:
    @app.get(
        "/metrics",
        operation_id="metrics",
        summary="Prometheus metrics",
        tags=["Health"],
        response_class=PlainTextResponse,
        responses=error_responses(401),
        openapi_extra=TAKES_KEY,
    )
    async def metrics(request: Request) -> Response:
        """Requests, latency, queue and batch size, over all workers."""
        is_open = request.scope["server"][1] == settings.metrics_port
        if settings.api_key and not (is_open or carries_key(dict(request.scope["headers"]), settings.api_key)):
            return ReplyResponse(NO_KEY)
        return Response(board.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def playground() -> FileResponse:
        return FileResponse(_PLAYGROUND / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(_PLAYGROUND / "docs.html")

    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/playground", StaticFiles(directory=_PLAYGROUND, check_dir=False))


def build_app(
    settings: Settings,
    meter: Meter,
    apart: Apart | None,
    device_name: str,
    app_class: type[App] = App,
    **options: Any,
) -> FastAPI:
    """Without `apart`, the app says that it is not ready."""
    defaults: dict[str, Any] = {
        "title": "rotiou",
        "version": version("rotiou"),
        "description": DESCRIPTION,
        "license_info": {"name": "MIT", "identifier": "MIT"},
        "docs_url": None,
        "redoc_url": None,
        "redirect_slashes": False,
        "exception_handlers": {HTTPException: _http_error},
    }
    app, ledger = app_class(**defaults | options), Ledger(settings.queue_bytes, meter)
    _add_operations(app, settings, apart and Scheduler(settings, apart, ledger, meter), ledger)
    app.state.live_column = add_hook(app, settings, ledger, is_ready=apart is not None)
    _add_health(app, settings, device_name if apart else None)
    _add_pages(app)
    # The router tries its routes in order, and FastAPI has put that of the specification first.
    app.routes.sort(key=lambda route: getattr(route, "path", None) not in ROUTES)
    if settings.cors_origins:
        app.add_middleware(
            _Cors,
            allow_origins=[origin.strip() for origin in settings.cors_origins.split(",")],
            allow_methods=["GET", "POST"],
            allow_headers=["authorization", "content-encoding", "content-type", "x-request-id"],
            expose_headers=_OUR_HEADERS,
        )
    return app


def create_app(settings: Settings | None = None, **options: Any) -> FastAPI:
    """The service as an app to mount in another. It returns once the kernels are loaded, and starts no process.

    `settings` are by default the ROTIOU_* variables. `options`, such as `dependencies`, go to `FastAPI`.
    """
    settings = settings or read_settings()
    if settings.threads:
        rotiou.set_threads(settings.threads)
    load_kernels()
    return build_app(settings, Board(1).meter(0), Apart(answer, 1), rotiou.start_device(settings.device), **options)


def specification() -> str:
    """The text of openapi/openapi.json."""
    settings, board = Settings(), Board(1)
    app = build_app(settings, board.meter(0), None, "")
    add_metrics(app, settings, board)
    return orjson.dumps(app.openapi(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
