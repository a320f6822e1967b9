"""What FastAPI calls for each route of the table: check the key, receive the body, have it answered."""

import asyncio
import hmac
from http.client import responses

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from rotiou_service.api.calls import Call, Route
from rotiou_service.api.errors import Refusal
from rotiou_service.api.writing import Reply, error_reply
from rotiou_service.runtime.queueing import Full, Ledger
from rotiou_service.runtime.receiving import Body, ClientLeft
from rotiou_service.runtime.scheduler import Scheduler
from rotiou_service.runtime.sending import ReplyResponse
from rotiou_service.runtime.sidecar import SidecarLost
from rotiou_service.settings import Settings

NOT_READY = error_reply(Refusal(503, "The kernels are still compiling; wait for /readyz", "not_ready", ()))
NO_KEY = error_reply(
    Refusal(401, "Send the service's key as Authorization: Bearer KEY", "unauthorized", ("header", "authorization")),
    ((b"www-authenticate", b"Bearer"),),
)
CLIENT_LEFT = error_reply(Refusal(499, "The client left before its answer", "client_left", ()))
_HINTS = {
    "Not Found": "There is no such route; see /docs",
    "Method Not Allowed": "This route takes another method; see the Allow header",
}
QUEUE_FULL = error_reply(Refusal(429, "The queue is full; try again after Retry-After seconds", "queue_full", ()))
_LOST = error_reply(Refusal(503, "The process that ran this request ended, perhaps out of memory", "worker_lost", ()))


def http_error_reply(error: HTTPException) -> Reply:
    """For a refusal by the router, or by a platform's dependency."""
    kind, detail = responses.get(error.status_code, "refused").lower().replace(" ", "_"), str(error.detail)
    headers = tuple((name.lower().encode(), value.encode()) for name, value in (error.headers or {}).items())
    return error_reply(Refusal(error.status_code, _HINTS.get(detail, detail), kind, ("path",)), headers)


def carries_key(headers: dict[bytes, bytes], key: str) -> bool:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    return hmac.compare_digest(given.strip(), key.encode()) and scheme.lower() == b"bearer"


async def _unless_client_leaves(result: asyncio.Future[Reply], receive: Receive) -> Reply:
    """Once the body is read, the only message that can come is a disconnection."""
    watcher = asyncio.ensure_future(receive())
    watcher.add_done_callback(lambda _: result.cancel())
    try:
        return await result
    except asyncio.CancelledError:
        if watcher.done():
            raise ClientLeft from None
        raise
    finally:
        watcher.cancel()


def _replaying(request: Request) -> Receive:
    """The request's messages, even if a dependency has read its body."""
    pieces, more = request.stream(), True

    async def receive() -> Message:
        nonlocal more
        if not more:
            return await request.receive()
        piece = await anext(pieces, None)
        more = piece is not None
        return {"type": "http.request", "body": piece or b"", "more_body": more}

    return receive


class Endpoint:
    def __init__(self, route: Route, settings: Settings, scheduler: Scheduler | None, ledger: Ledger) -> None:
        """Without a scheduler, the service is not ready."""
        self._route, self._settings, self._scheduler, self._ledger = route, settings, scheduler, ledger

    async def after_dependencies(self, request: Request, response: Response) -> Response:
        """The path operation. `response` holds the headers that dependencies have set."""
        reply = ReplyResponse(await self._reply(request.scope, _replaying(request)), self._ledger)
        reply.raw_headers += response.raw_headers
        return reply

    async def without_dependencies(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The same for a route that has none. Finding that out each time would cost a third of a small request."""
        await ReplyResponse(await self._reply(scope, receive), self._ledger)(scope, receive, send)

    async def _reply(self, scope: Scope, receive: Receive) -> Reply:
        settings, headers = self._settings, dict(scope["headers"])
        if settings.api_key and not carries_key(headers, settings.api_key):
            return NO_KEY
        if self._scheduler is None:
            return NOT_READY
        body = Body(settings, self._ledger)
        try:
            accept, content_type = headers.get(b"accept", b""), headers.get(b"content-type", b"")
            content = await body.read(scope, headers, receive)
            call = Call(self._route, content, settings, accept.decode("latin-1"), content_type.decode("latin-1"))
            if (trial := self._scheduler.at_once(call)) and (reply := await trial):
                return reply
            body.hold(len(content))
            return await _unless_client_leaves(self._scheduler.enqueue(call), receive)
        except (Refusal, MemoryError) as refusal:
            return error_reply(refusal)
        except Full:
            return QUEUE_FULL
        except SidecarLost:
            return _LOST
        except ClientLeft, ClientDisconnect:
            return CLIENT_LEFT
        finally:
            body.release()
