"""uvicorn's HTTP protocol, with what it lacks: clients that offer an upgrade, that stall, or that are refused early."""

import time
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rotiou_service.api.errors import Refusal
from rotiou_service.api.writing import error_reply
from rotiou_service.runtime.receiving import STALLED
from rotiou_service.runtime.transport import Transport
from rotiou_service.settings import MIB, Settings

_IDLE, _HEAD, _BODY = range(3)
_LONGEST_HEAD = MIB
_CLOSE = [(b"connection", b"close")]
# The rest of a refused body is read for at most this many times the client's timeout.
_TIMEOUTS_FOR_A_REFUSED_BODY = 10
# The seconds that a server which is stopping leaves a new connection for its first request.
_TIME_TO_ASK = 0.5


class Protocol(HttpToolsProtocol):
    transport: Any
    cycle: Any

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.transport = Transport(transport, self._close)
        # What is being read. A new connection owes a head at once.
        self._reading, self._head_bytes, self._received = _HEAD, 0, 0
        self._declines_upgrade = False
        self._closed_at: float | None = None
        # What the server last found this connection waiting for, with how many bytes moved, and until when it may.
        self._wait: tuple[Any, int, float] = None, 0, 0.0

    def connection_lost(self, exc: Exception | None) -> None:
        # Or the two would keep each other, and what was read of a refused body, until the collector's next full run.
        self.transport.close = self.transport.inner.close
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._received += len(data)
        while data:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserError as error:
                # What uvicorn finds wrong, such as a missing Host header, is the context of the parser's error.
                found = error.__context__ if isinstance(error.__context__, httptools.HttpParserError) else error
                self._refuse(f"This is not a valid HTTP request: {found}")
                return
            except httptools.HttpParserUpgrade as upgrade:
                if not any(name == b"upgrade" for name, _ in self.headers):
                    self._refuse("This service is no proxy")
                    return
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser, self._declines_upgrade = httptools.HttpRequestParser(self), False
                continue
            if self._reading == _HEAD:
                self._head_bytes += len(data)
                if self._head_bytes > _LONGEST_HEAD:
                    self._refuse(f"The headers are over the limit of {_LONGEST_HEAD:,} bytes")
            return

    def _head_without_upgrade(self) -> bytes:
        """Java and `curl --http2` offer HTTP/2, and the parser then skips the body. So it reads the head again."""
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        lines = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([start, *lines, b"", b""])

    def _refuse(self, message: str) -> None:
        """uvicorn's own refusal is plain text."""
        if self.transport.awaits_head and self._closed_at is None:
            body = b"".join(error_reply(Refusal(400, message, "bad_request", ())).pieces)
            head = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
            self.transport.write(b"%scontent-length: %d\r\n\r\n" % (head, len(body)))
            self.transport.write(body)
        self.transport.end()

    def on_message_begin(self) -> None:
        self._reading, self._head_bytes = _HEAD, 0
        HttpToolsProtocol.on_message_begin(self)

    def on_headers_complete(self) -> None:
        self._declines_upgrade = self.parser.should_upgrade()
        if self._declines_upgrade or self.transport.is_closing():
            return
        HttpToolsProtocol.on_headers_complete(self)
        # After a reply that comes before the whole body, nobody knows where the next request starts.
        self._reading, self.cycle.default_headers = _BODY, _CLOSE

    def on_message_complete(self) -> None:
        if self._declines_upgrade:
            return
        self._reading, cycle = _IDLE, self.cycle
        if self._closed_at is not None:
            self.transport.end()
        elif not cycle.response_started:
            cycle.default_headers = self.server_state.default_headers
        cycle.more_body = False
        cycle.message_event.set()

    def on_response_complete(self) -> None:
        self.transport.awaits_head = True
        if self.pipeline and self._closed_at is None:
            HttpToolsProtocol.on_response_complete(self)
        elif not self.transport.is_closing():
            # `watch` closes idle connections, so no request pays for a timer.
            self.flow.resume_reading()

    def _close(self) -> None:
        """To close on unread bytes resets the connection, and a client that is still sending loses its reply."""
        self.transport.flush()
        if self._reading != _BODY or not self.cycle.response_complete or STALLED in self.cycle.scope:
            self.transport.end()
        elif self._closed_at is None and not self.transport.is_closing():
            self._closed_at = time.monotonic()
            if self.expect_100_continue and not self.cycle.body:
                # It may have sent no body, and must not take the connection for one that is still open.
                self.transport.inner.write_eof()

    def shutdown(self) -> None:
        """A client that has just connected is about to ask, and would not ask again as on a connection that it kept."""
        if self.cycle is None:
            self.loop.call_later(_TIME_TO_ASK, self._wind_down)
        else:
            self._wind_down()

    def _wind_down(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.end()
        else:
            self.cycle.keep_alive = False

    def _waiting_for(self) -> tuple[str | None, int]:
        """What the client owes, and a count of bytes that grows as it pays."""
        if self.transport.inner.get_write_buffer_size():
            return "reader", self.transport.delivered()
        answered = self.cycle is None or self.cycle.response_complete
        if self._reading == _BODY:
            held_up = self.flow.read_paused or self.pipeline or self.cycle.waiting_for_100_continue
            return None if held_up else "body", self._received
        return ("head" if self._reading == _HEAD else "request") if answered else None, 0

    def watch(self, now: float, settings: Settings) -> None:
        """Called a few times a second. Each byte buys the client time, up to one timeout ahead."""
        owed, moved = self._waiting_for()
        (was_owed, had_moved, deadline), timeout = self._wait, settings.client_timeout
        if was_owed != (owed, self.cycle):
            deadline = now + (self.timeout_keep_alive if owed == "request" else timeout)
        elif moved > had_moved:
            deadline = min(now + timeout, deadline + (moved - had_moved) / settings.min_client_rate)
        if self._closed_at is not None:
            deadline = min(deadline, self._closed_at + _TIMEOUTS_FOR_A_REFUSED_BODY * timeout)
        self._wait = (owed, self.cycle), moved, deadline
        if owed is None or now < deadline:
            return
        if owed == "body" and not self.cycle.response_started:
            self.cycle.scope[STALLED], self.cycle.more_body = True, False
            self.cycle.message_event.set()
        elif owed == "request":
            self.transport.end()
        else:
            self.transport.inner.abort()
