"""Sends a reply: a small one at once, and a large one in pieces between which other requests have their turn."""

import asyncio

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from rotiou_service.api.writing import PIECE_BYTES, Piece, Reply, in_bounded_pieces
from rotiou_service.runtime.queueing import Ledger


class ReplyResponse(Response):
    def __init__(self, reply: Reply, ledger: Ledger | None = None) -> None:
        """A large reply counts in the `ledger` until it has been sent."""
        self._reply, self._ledger, self.status_code, self.background = reply, ledger, reply.status, None
        self.raw_headers = [(b"content-type", reply.media_type.encode()), *reply.headers]
        if reply.length is not None:
            self.raw_headers.append((b"content-length", b"%d" % reply.length))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = self._reply
        if self._ledger is None or (reply.length is not None and reply.length <= PIECE_BYTES):
            await send({"type": "http.response.start", "status": reply.status, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": b"".join(reply.pieces)})
        else:
            await self._send_in_pieces(self._ledger, scope, receive, send)
        if self.background is not None:
            await self.background()

    async def _send_in_pieces(self, ledger: Ledger, scope: Scope, receive: Receive, send: Send) -> None:
        pieces, held = self._reply.pieces, self._reply.held
        ledger.change(replies=held)
        # Once the body is read, the only message that can come is a disconnection.
        disconnection = asyncio.ensure_future(receive())
        try:
            if self._reply.length is None and scope["http_version"] == "1.0":
                # It has no chunks, and only a length lets the client tell a whole reply from a cut one.
                made: list[Piece] = []
                for piece in pieces:
                    made.append(piece)
                    ledger.change(replies=len(piece))
                    held += len(piece)
                    await asyncio.sleep(0)
                pieces = made
                self.raw_headers.append((b"content-length", b"%d" % sum(map(len, made))))
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            for piece in in_bounded_pieces(pieces):
                await send({"type": "http.response.body", "body": piece, "more_body": True})
                # `send` waits only for a full socket.
                await asyncio.sleep(0)
                if disconnection.done():
                    return
            await send({"type": "http.response.body"})
        finally:
            disconnection.cancel()
            ledger.change(replies=-held)
