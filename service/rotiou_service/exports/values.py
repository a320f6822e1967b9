"""Single values as tools write them, and as messages show them."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any

from rotiou import InputError

Size = tuple[float, float]
Json = dict[str, Any]

_LARGEST_SIDE = 1e12
_BOOLEANS = {"true": True, "false": False}


def file_error(file: str, place: str, message: str, type: str = "value_error") -> InputError:
    return InputError(("files", file, place) if place else ("files", file), message, type)


def some(names: Iterable[object], shown: int = 3) -> str:
    ordered = sorted(map(str, names))
    more = f" and {len(ordered) - shown:,} more" if len(ordered) > shown else ""
    return ", ".join(f"{name!r:.80}" for name in ordered[:shown]) + more


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("x") else "s"
    return f"{count:,} {noun}{ending}"


def number(value: Any) -> float:
    """NaN for what is no number, so that its box is reported with the other invalid ones."""
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return math.nan


def whole(value: float) -> float:
    """640 for 640.0: some tools refuse the second."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def name_of(value: Any) -> str:
    """One spelling of a class or a labeler, however it was typed or stored."""
    if type(value) is int or (type(value) is str and value.isascii()):
        return str(value).strip()
    if isinstance(value, list | dict):
        raise TypeError("Expected a name or a number")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())


def text_of(value: Any) -> str:
    """As `name_of`, with true and false as XML and JSON spell them."""
    return str(value).lower() if isinstance(value, bool) else name_of(value)


def attribute_value(value: Any, is_text: bool) -> str | float | bool:
    """One spelling of a value, so that XML's "true" and "3" equal JSON's true and 3."""
    text = text_of(value)
    if is_text:
        return text
    figure = number(text)
    if math.isfinite(figure) and text in (repr(figure), repr(whole(figure))):
        return whole(figure)
    return _BOOLEANS.get(text.lower(), text)


def size_of(width: Any, height: Any) -> Size | None:
    """Tools write 0, nothing or 1 x 1 for a size that they do not know."""
    size = number(width), number(height)
    return size if 1 <= size[0] <= _LARGEST_SIDE and 1 <= size[1] <= _LARGEST_SIDE and size != (1, 1) else None


def is_set(flag: Any) -> bool:
    return bool(flag) and str(flag).strip().lower() in ("1", "1.0", "2", "true", "yes")
