"""The server's middleware. It gives each request an id, counts and logs it, and answers one that fails."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import Awaitable

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rotiou_service.api.errors import Refusal
from rotiou_service.api.writing import error_reply
from rotiou_service.runtime.endpoints import CLIENT_LEFT, http_error_reply
from rotiou_service.runtime.logs import AccessLog, logger
from rotiou_service.runtime.metrics import Meter
from rotiou_service.runtime.sending import ReplyResponse

_STOPPING = error_reply(Refusal(503, "The service stopped before this request was done", "stopping", ()))
_FAILED = error_reply(
    Refusal(500, "This is a fault in rotiou; the log has it under this request's id", "internal_error", ())
)
_SAFE_ID = re.compile(rb"[\w.:=+/-]{1,128}")


class Observer:
    def __init__(self, app: ASGIApp, meter: Meter, log: AccessLog | None) -> None:
        self._app, self._meter, self._log = app, meter, log
        self._id_prefix, self._serial = secrets.token_hex(6).encode(), itertools.count()

    def _request_id(self, scope: Scope) -> bytes:
        for name, value in scope["headers"]:
            if name == b"x-request-id" and _SAFE_ID.fullmatch(value):
                return bytes(value)
        return b"%s-%x" % (self._id_prefix, next(self._serial))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, request_id = time.perf_counter(), self._request_id(scope)
        status, complete = 0, False

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status, complete
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            else:
                complete = not message.get("more_body")
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
            status = status if complete else CLIENT_LEFT.status
        except HTTPException as error:
            await ReplyResponse(http_error_reply(error))(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if status:
                raise
            await ReplyResponse(_STOPPING)(scope, receive, send_with_id)
        except Exception:
            logger.exception("A request failed", extra={"fields": {"request_id": request_id.decode()}})
            if status:
                status = _FAILED.status
            else:
                await ReplyResponse(_FAILED)(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            self._meter.count_request(scope["path"], status, seconds)
            if self._log:
                self._log.add(request_id, scope["method"], scope["path"], status, seconds)
