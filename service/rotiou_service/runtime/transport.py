"""What uvicorn's protocol writes to, in place of the socket's own transport."""

import asyncio
import fcntl
import sys
import termios
from collections.abc import Callable
from contextlib import suppress

_LONGEST_JOINED = 64 * 1024


class Transport:
    """Holds small writes until the event loop's next turn. A reply's head then goes with its body, since two writes
    cost a third of a small request, and the system calls of a cohort come in a row.

    It also counts what the client has taken, and leaves closing to its protocol.
    """

    __slots__ = ("_held", "_soon", "_written", "awaits_head", "close", "inner", "is_closing")

    def __init__(self, inner: asyncio.Transport, close: Callable[[], None]) -> None:
        self.inner, self.close, self.is_closing = inner, close, inner.is_closing
        self.awaits_head = True
        self._held, self._written, self._soon = b"", 0, asyncio.get_running_loop().call_soon

    def write(self, data: bytes) -> None:
        self._written += len(data)
        if self.awaits_head:
            self.awaits_head = data.startswith(b"HTTP/1.1 100")
        if len(self._held) + len(data) > _LONGEST_JOINED:
            self.flush()
            if not self.is_closing():
                self.inner.write(data)
            return
        if not self._held:
            self._soon(self.flush)
        self._held += data

    def flush(self) -> None:
        if self._held and not self.is_closing():
            self.inner.write(self._held)
        self._held = b""

    def end(self) -> None:
        """Close, once all that was written has gone."""
        self.flush()
        self.inner.close()

    def delivered(self) -> int:
        """The system's buffer holds megabytes, so a slow client's progress shows there long before it does in ours."""
        in_system = 0
        with suppress(OSError):
            answer = fcntl.ioctl(self.inner.get_extra_info("socket").fileno(), termios.TIOCOUTQ, bytes(4))
            in_system = int.from_bytes(answer, sys.byteorder)
        return self._written - len(self._held) - self.inner.get_write_buffer_size() - in_system
