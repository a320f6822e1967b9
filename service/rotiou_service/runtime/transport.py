"""What uvicorn's protocol writes to, in place of the socket's own transport."""

import asyncio
import fcntl
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_LONGEST_JOINED = 64 * 1024


class Transport:
    """Sends a reply's head with the start of its body, since two writes cost a third of a small request.

    It also counts what the client has taken, and leaves closing to its protocol.
    """

    def __init__(self, inner: asyncio.Transport, close: Callable[[], None]) -> None:
        self.inner, self.close, self.is_closing = inner, close, inner.is_closing
        self.awaits_head = True
        self._head, self._written = b"", 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)

    def write(self, data: bytes) -> None:
        self._written += len(data)
        if self.awaits_head and not data.startswith(b"HTTP/1.1 100"):
            self._head, self.awaits_head = data, False
            return
        if len(data) > _LONGEST_JOINED:
            self.flush()
        elif self._head:
            data, self._head = self._head + data, b""
        if not self.is_closing():
            self.inner.write(data)

    def flush(self) -> None:
        if self._head and not self.is_closing():
            self.inner.write(self._head)
        self._head = b""

    def delivered(self) -> int:
        """The system's buffer holds megabytes, so a slow client's progress shows there long before it does in ours."""
        in_system = 0
        with suppress(OSError):
            answer = fcntl.ioctl(self.inner.get_extra_info("socket").fileno(), termios.TIOCOUTQ, bytes(4))
            in_system = int.from_bytes(answer, sys.byteorder)
        return self._written - self.inner.get_write_buffer_size() - in_system
