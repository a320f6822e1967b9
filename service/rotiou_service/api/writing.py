"""Writes replies. A large one is made piece by piece, so it is never held twice and never holds the GIL for long."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import orjson

from rotiou import Floats, LazyConflicts, mostly_zero_rows
from rotiou_service.api.errors import describe

JSON, NPY, HTML, ZIP = "application/json", "application/x-npy", "text/html; charset=utf-8", "application/zip"
# About a millisecond of writing.
PIECE_VALUES, PIECE_BYTES = 32_768, 1 << 20
# Zeros are written faster, so a piece takes this many times as many.
_MORE_IF_ZEROS = 4

Piece = bytes | memoryview
Headers = tuple[tuple[bytes, bytes], ...]


class Reply(NamedTuple):
    status: int
    media_type: str
    pieces: Iterable[Piece]
    length: int | None  # None until the pieces have been made.
    held: int  # The bytes that it keeps in memory until it is sent.
    headers: Headers = ()


def _written_already(conflicts: LazyConflicts) -> orjson.Fragment:
    return orjson.Fragment(b"".join(conflicts.json_pieces()))


def _dumps(value: Any) -> bytes:
    return orjson.dumps(value, _written_already, option=orjson.OPT_SERIALIZE_NUMPY)


def whole_reply(body: bytes, media_type: str, status: int = 200, headers: Headers = ()) -> Reply:
    return Reply(status, media_type, (body,), len(body), len(body), headers)


def error_reply(error: Exception, headers: Headers = ()) -> Reply:
    status, body = describe(error)
    if status in (429, 503):
        headers = (*headers, (b"retry-after", b"1"))
    return whole_reply(_dumps(body), JSON, status, headers)


def _array_pieces(array: np.ndarray) -> Iterator[Piece]:
    rows = PIECE_VALUES // max(1, array[0].size)
    if not rows:
        yield from _list_pieces(array)
        return
    for start in range(0, len(array), rows * _MORE_IF_ZEROS):
        block = array[start : start + rows * _MORE_IF_ZEROS]
        if text := mostly_zero_rows(block, not start):
            yield text
            continue
        for at in range(0, len(block), rows):
            yield b"," if start + at else b"["
            yield memoryview(_dumps(block[at : at + rows]))[1:-1]
    yield b"]"


def _list_pieces(items: Any) -> Iterator[Piece]:
    for index, item in enumerate(items):
        yield b"," if index else b"["
        yield from _json_pieces(item)
    yield b"]"


def _json_pieces(value: Any) -> Iterator[Piece]:
    if type(value) is np.ndarray and value.size > PIECE_VALUES:
        yield from _array_pieces(value)
    elif type(value) is list and value and type(value[0]) is dict:
        yield from _list_pieces(value)
    elif type(value) is dict and value:
        for index, (name, item) in enumerate(value.items()):
            yield (b"," if index else b"{") + _dumps(name) + b":"
            yield from _json_pieces(item)
        yield b"}"
    else:
        yield _dumps(value)


def _gathered(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Joins short pieces, since each costs a system call."""
    waiting: list[Piece] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= PIECE_VALUES:
            yield b"".join(waiting) if len(waiting) > 1 else piece
            waiting, size = [], 0
    yield b"".join(waiting)


def json_reply(result: Any, values: int) -> Reply:
    """`values` is about how many numbers the result holds."""
    if values <= PIECE_VALUES or type(result) is not dict:
        return whole_reply(_dumps(result), JSON)
    return Reply(200, JSON, _gathered(_json_pieces(result)), None, 8 * values)


def npy_reply(values: Floats, headers: Headers) -> Reply:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(values))
    length = header.tell() + values.nbytes
    return Reply(200, NPY, (header.getvalue(), values.ravel().view(np.uint8).data), length, length, headers)


def in_bounded_pieces(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        for start in range(0, len(piece), PIECE_BYTES):
            yield memoryview(piece)[start : start + PIECE_BYTES] if len(piece) > PIECE_BYTES else piece
