"""Logs, as one JSON object a line on standard output. No body and no header but the request id is ever logged."""

import logging
import os
import select
import time
from contextlib import suppress
from typing import Any

import orjson

logger = logging.getLogger("rotiou")
_MOST_WAITING = 100


def _line(fields: dict[str, Any]) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def _write(lines: bytes | bytearray) -> None:
    # A full disk or a closed pipe must not stop the service.
    with suppress(OSError):
        os.write(1, lines)


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"time": record.created, "level": record.levelname.lower(), "message": self.format(record)}
        _write(_line(fields | getattr(record, "fields", {})))


def configure_logging() -> None:
    logging.basicConfig(handlers=[_JsonHandler()], format="%(message)s", level=logging.WARNING, force=True)
    logger.setLevel(logging.INFO)


class AccessLog:
    """Requests wait for the next flush, and are then written in one go, which is quicker."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, bytes, str, str, int, float]] = []

    def add(self, request_id: bytes, method: str, path: str, status: int, seconds: float) -> None:
        self._waiting.append((time.time(), request_id, method, path[:200], status, seconds))
        if len(self._waiting) >= _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        """In lots small enough that the lines of several workers never interleave."""
        lot = bytearray()
        for when, request_id, method, path, status, seconds in self._waiting:
            line = _line(
                {
                    "time": when,
                    "level": "info",
                    "request_id": request_id.decode(),
                    "method": method,
                    "path": path,
                    "status": status,
                    "microseconds": int(seconds * 1e6),
                }
            )
            if len(lot) + len(line) > select.PIPE_BUF:
                _write(lot)
                lot.clear()
            lot += line
        if lot:
            _write(lot)
        self._waiting.clear()
