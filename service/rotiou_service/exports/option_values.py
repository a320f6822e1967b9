"""Parses the options whose values are written as text."""

import re
from collections.abc import Collection
from typing import Any

import orjson

from rotiou import InputError
from rotiou_service.exports.values import Size, name_of, some
from rotiou_service.options import ReadOptions

_BY_EXPORT = "columns", "encoding", "missing_files"


def image_size(options: ReadOptions) -> Size | None:
    if options.image_size is None:
        return None
    found = re.fullmatch(r"\s*([1-9][0-9]{0,8})\s*[xX,]\s*([1-9][0-9]{0,8})\s*", options.image_size)
    if not found:
        raise InputError(("image_size",), "Expected WIDTHxHEIGHT in pixels, such as 1024x768")
    return float(found[1]), float(found[2])


def names_by_number(options: ReadOptions) -> dict[str, str]:
    names = {}
    for index, entry in enumerate(options.class_names.split(",") if options.class_names else []):
        numbered = re.fullmatch(r"\s*([0-9]+)\s*=(.*)", entry)
        number, name = numbered.groups() if numbered else (str(index), entry)
        if not name.strip() or number in names:
            raise InputError(("class_names",), "Expected one name for each number: ship,buoy or 41=ship,42=buoy")
        names[number] = name_of(name)
    return names


def _by_export(options: ReadOptions, name: str) -> dict[str, str]:
    """A value that names no export is under the empty name."""
    entries = (entry.rpartition("=") for entry in (getattr(options, name) or "").split(";") if entry.strip())
    return {name_of(export): value.strip() for export, _, value in entries}


def for_export(options: ReadOptions, name: str, export: str) -> str | None:
    values = _by_export(options, name)
    return values.get(export) or values.get("") or None


def names_export(options: ReadOptions, name: str, export: str) -> bool:
    return export in _by_export(options, name)


def check_by_export(options: ReadOptions, exports: Collection[str]) -> None:
    for name in _BY_EXPORT:
        if unknown := _by_export(options, name).keys() - {"", *exports}:
            raise InputError((name,), f"No export is called {some(unknown)}; there are {some(exports, 10)}")
    if not set(_by_export(options, "missing_files").values()) <= {"unseen", "empty"}:
        raise InputError(("missing_files",), "Expected unseen or empty, or for some exports NAME=unseen;NAME=empty")
    for encoding in _by_export(options, "encoding").values():
        try:
            "a".encode(encoding)
        except LookupError, ValueError:
            raise InputError(("encoding",), f"{encoding!r:.80} is no known encoding, such as gbk or cp1252") from None


def _json(text: str, option: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError((option,), f"This is not valid JSON: {error.msg}") from None


def listed(text: str, option: str) -> list[str]:
    """From `a,b` or a JSON list."""
    names = _json(text, option) if text.lstrip().startswith("[") else text.split(",")
    return [name for name in map(name_of, map(str, names)) if name]


def paired(text: str, option: str) -> dict[str, str]:
    """From `a=1,b=2` or a JSON object."""
    if text.lstrip().startswith("{"):
        pairs = list(_json(text, option).items())
    else:
        pairs = [entry.rpartition("=")[::2] for entry in text.split(",") if entry.strip()]
    found = {name_of(name): name_of(str(value)) for name, value in pairs}
    if len(found) < len(pairs) or "" in found or "" in found.values():
        raise InputError((option,), "Expected NAME=VALUE,NAME=VALUE, with each name once")
    return found
