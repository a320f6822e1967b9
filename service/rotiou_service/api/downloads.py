"""Replies that are files. A file has no place for warnings, so they go in a header."""

import json
from collections.abc import Sequence

from rotiou_service.api.writing import ZIP, Reply, whole_reply
from rotiou_service.exports import zip_of

# Proxies commonly allow 4 kB for all the headers of a reply.
_LONGEST_HEADER, _LONGEST_WARNING = 3000, 400


def _as_header(value: object) -> bytes:
    """JSON, whose escapes keep a user's text from being anything else in a header."""
    return json.dumps(value).encode()


def _warnings_header(warnings: Sequence[str]) -> bytes:
    shown = [text if len(text) <= _LONGEST_WARNING else text[:_LONGEST_WARNING] + "..." for text in warnings[:50]]
    while len(_as_header(shown)) > _LONGEST_HEADER:
        shown.pop()
    more = len(warnings) - len(shown)
    return _as_header([*shown, f"And {more:,} more warnings."] if more else shown)


def file_reply(content: bytes, media_type: str, name: str, warnings: Sequence[str], summary: str = "") -> Reply:
    headers = [
        (b"content-disposition", b'attachment; filename="%s"' % name.encode()),
        (b"x-warnings", _warnings_header(warnings)),
    ]
    if summary:
        headers.append((b"x-summary", _as_header(summary)[1:-1]))
    return whole_reply(content, media_type, headers=tuple(headers))


def zip_reply(files: dict[str, bytes], stem: str, warnings: Sequence[str]) -> Reply:
    return file_reply(zip_of(files), ZIP, f"{stem}.zip", warnings)
