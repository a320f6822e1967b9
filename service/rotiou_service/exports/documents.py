"""Parses JSON and XML a piece at a time, so that a long export is never in memory whole as objects."""

import codecs
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

import orjson
from lxml import etree

from rotiou import LimitError

type Element = etree._Element

_PIECE = 1 << 18
_BRACE = re.compile(rb"[{}]")
_LIST_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
_NEXT_RECORD = re.compile(rb"\s*,\s*(?=\{)")
# Each tag and attribute of a piece of XML takes some 200 bytes once parsed. This is an hour of one video track.
_MOST_XML_NODES = 1_000_000
# No export is so dense in lists and objects, each of which takes some 70 bytes once parsed.
_BYTES_A_CONTAINER, _FREE_CONTAINERS = 8, 500_000
# Without `huge_tree`, libxml2 refuses to nest deeper than 256.
_XML_SETTINGS: dict[str, Any] = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


class DeclaresEntities(ValueError):
    pass


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, bool]:
    """Also whether the encoding was known. A byte-order mark outranks `encoding`."""
    if data.startswith(codecs.BOM_UTF8):
        return data[len(codecs.BOM_UTF8) :], True
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    return (data.decode(encoding).encode(), True) if encoding else (data, False)


def _cut_after(data: bytes, end: int) -> re.Match[bytes] | None:
    """Where the braces next balance. Braces in strings can mislead this, but then the piece does not parse."""
    depth = data.count(b"{", 0, end) - data.count(b"}", 0, end)
    for brace in _BRACE.finditer(data, end):
        depth += 1 if brace[0] == b"{" else -1
        if depth <= 0:
            return _NEXT_RECORD.match(data, brace.end())
    return None


@dataclass(frozen=True)
class LongList:
    """A JSON list of objects, parsed anew each time that it is walked."""

    open: Callable[[], BinaryIO]

    def _pieces(self, stream: BinaryIO) -> Iterator[bytes]:
        held = stream.read(_PIECE)
        while more := stream.read(max(_PIECE, len(held) // 2)):
            end, held = len(held), held + more
            if cut := _cut_after(held, max(end, len(held) - _PIECE // 2)):
                yield held[: cut.start()] + b"]"
                held = b"[" + held[cut.end() :]
        yield held

    def __iter__(self) -> Iterator[Any]:
        done = 0
        with self.open() as stream:
            for piece in self._pieces(stream):
                try:
                    records = orjson.loads(piece)
                except orjson.JSONDecodeError:  # The whole gives the right records, or the right line of its fault.
                    stream.seek(0)
                    yield from islice(orjson.loads(stream.read()), done, None)
                    return
                yield from records
                done += len(records)


def long_list_on_disk(path: str, size: int) -> LongList | None:
    if size <= _PIECE:
        return None
    with open(path, "rb") as stream:
        return LongList(lambda: open(path, "rb")) if _LIST_OF_OBJECTS.match(stream.read(1000)) else None


def is_list(document: Any) -> bool:
    return isinstance(document, list | LongList)


def first_record(document: Any) -> dict[str, Any]:
    """Empty unless the document is a list of objects."""
    first = next(iter(document), None) if is_list(document) else None
    return first if isinstance(first, dict) else {}


def parse_json(data: bytes, is_limited: bool) -> Any:
    if is_limited and data.count(b"[") + data.count(b"{") > _FREE_CONTAINERS + len(data) // _BYTES_A_CONTAINER:
        raise LimitError("A JSON file is little but brackets, which no export is; use the command line for it")
    is_long_list = len(data) > _PIECE and _LIST_OF_OBJECTS.match(data)
    return LongList(lambda: BytesIO(data)) if is_long_list else orjson.loads(data)


def _check_entities(root: Element) -> None:
    definitions: Any = root.getroottree().docinfo
    if definitions.internalDTD is not None and definitions.internalDTD.entities():
        raise DeclaresEntities


class Xml:
    """The root's tag, and either its children one by one or the whole tree."""

    def __init__(self, data: bytes, is_utf8: bool, is_limited: bool) -> None:
        self._data, self._fed, self._held = data.lstrip(), 0, 0
        self._most_held = _MOST_XML_NODES if is_limited else math.inf
        settings: Any = _XML_SETTINGS | {"encoding": "utf-8" if is_utf8 else None}
        if len(data) <= _PIECE:
            self._root, self._fed = etree.fromstring(self._data, etree.XMLParser(**settings)), len(self._data)
        else:
            # Events cost more than parsing does, so they are asked for only where the root's tag occurs.
            self._parser: Any = etree.XMLPullParser(("start",), **settings)
            tag = self._first_start().tag
            self._fed = self._held = 0
            self._parser = etree.XMLPullParser(("start",), tag=tag, **settings)
            self._root = self._first_start()
        _check_entities(self._root)
        self.tag = self._root.tag

    def _first_start(self) -> Element:
        while (event := next(self._parser.read_events(), None)) is None:
            self._feed()
        root: Element = event[1]
        return root

    def _feed(self) -> None:
        piece = self._data[self._fed : self._fed + _PIECE]
        self._fed += _PIECE
        self._held += piece.count(b"<") + piece.count(b"=")
        if self._held > self._most_held:
            raise LimitError(
                f"An XML element holds over {_MOST_XML_NODES:,} tags and attributes; use the command line for it"
            )
        self._parser.feed(piece)
        if self._fed >= len(self._data):
            self._parser.close()

    def whole(self) -> Element:
        while self._fed < len(self._data):
            self._feed()
        return self._root

    def children(self) -> Iterator[Element]:
        """Each is forgotten once the next is asked for."""
        root: Any = self._root
        while self._fed < len(self._data):
            if len(root) > 1:  # The last may be unfinished.
                yield from root[:-1]
                del root[:-1]
                self._held = 0
            self._feed()
        yield from self._root
