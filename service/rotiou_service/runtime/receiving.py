"""Receives a request's body, within the limits of size and memory."""

import asyncio
import gzip
import io
import zlib

from starlette.types import Receive, Scope

from rotiou_service.api.errors import Refusal
from rotiou_service.runtime.queueing import Ledger
from rotiou_service.settings import MIB, Settings

# The server puts this key in the scope, and ends the body, when a client sends too slowly.
STALLED = "rotiou.stalled"
# A body this small is always let in, so that small requests are answered while the queue is full.
_ALWAYS_ADMITTED = 64 * 1024
# Larger bodies are joined on a thread.
_JOINED_HERE = 4 * MIB
_ENCODING = "header", "content-encoding"


class ClientLeft(Exception):
    """The client closed its connection before it was answered."""


class Body:
    """Its bytes count in the ledger as they arrive, until `release`."""

    __slots__ = ("_held", "_ledger", "_settings")

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger, self._held = settings, ledger, 0

    def hold(self, size: int) -> None:
        if size > self._held:
            self._ledger.check_room(size - self._held, self._held)
            self._ledger.change(bodies=size - self._held)
            self._held = size

    def release(self) -> None:
        if self._held:
            self._ledger.change(bodies=-self._held)

    def _too_large(self, what: str) -> Refusal:
        message = f"{what} over the limit of {self._settings.max_body_bytes:,} bytes; send less at a time"
        return Refusal(413, message, "too_large")

    async def read(self, scope: Scope, headers: dict[bytes, bytes], receive: Receive) -> bytes:
        encoding, limit = headers.get(b"content-encoding", b"").lower(), self._settings.max_body_bytes
        if encoding not in (b"", b"identity", b"gzip", b"x-gzip"):
            raise Refusal(415, "Send the body as it is, or with gzip", "unsupported_encoding", _ENCODING)
        if (promised := int(headers.get(b"content-length", 0))) > limit:
            raise self._too_large("The body is")
        if promised > _ALWAYS_ADMITTED:
            # A promise takes no room, but a client need not send what there is no room for even now.
            self._ledger.check_room(promised)
        pieces, size, more = [], 0, True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                raise ClientLeft
            pieces.append(message.get("body", b""))
            size, more = size + len(pieces[-1]), message.get("more_body", False)
            if size > limit:
                raise self._too_large("The body is")
            if size > _ALWAYS_ADMITTED:
                self.hold(size)
        if STALLED in scope:
            seconds, rate = self._settings.client_timeout, self._settings.min_client_rate
            raise Refusal(
                408, f"The body stalled for {seconds:g} s, or came at under {rate:,} bytes a second", "timeout"
            )
        body = b"".join(pieces) if size <= _JOINED_HERE else await asyncio.to_thread(b"".join, pieces)
        del pieces
        return await self._unpacked(body) if b"gzip" in encoding else body

    async def _unpacked(self, packed: bytes) -> bytes:
        unpacked, small = io.BytesIO(), len(packed) <= self._settings.inline_bytes
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
                more = True
                while more:
                    piece = file.read(MIB) if small else await asyncio.to_thread(file.read, MIB)
                    more, small = unpacked.write(piece) == MIB, False
                    if unpacked.tell() > self._settings.max_body_bytes:
                        raise self._too_large("Unpacked, the body is")
                    if unpacked.tell() > _ALWAYS_ADMITTED:
                        self.hold(len(packed) + unpacked.tell())
        except OSError, EOFError, zlib.error:
            raise Refusal(400, "The body is not gzip, or is cut short", "gzip_invalid", _ENCODING) from None
        return unpacked.getvalue()
