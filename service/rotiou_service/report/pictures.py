"""Finds each image's picture in a folder, and embeds those of the worst images."""

import unicodedata
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from rotiou import Name
from rotiou_service.exports.image_names import file_name, is_picture

PICTURE_BYTES = 32 * 2**20

# What browsers show. Other pictures are found all the same, so that the report can say why they are absent.
_MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".jfif": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".bmp": "image/bmp",
    ".avif": "image/avif",
    ".svg": "image/svg+xml",
}


class Place(NamedTuple):
    folders: tuple[str, ...]
    stem: str
    suffix: str


# The innermost folders and the stem, and then the suffix or "" for any.
Key = tuple[tuple[str, ...], str]


def _place(name: str) -> Place:
    # macOS writes accents decomposed in file names, and exports hold them composed.
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    stem, suffix = (path.stem, path.suffix.lower()) if is_picture(path.name) else (path.name, "")
    return Place(path.parent.parts, stem, suffix)


def _keys(place: Place) -> list[Key]:
    """The ways to name a place, the most exact first."""
    parts = (*place.folders, place.stem)
    return [(parts[start:], suffix) for start in range(len(parts)) for suffix in dict.fromkeys((place.suffix, ""))]


def _index(folder: Path) -> dict[Key, list[Path]]:
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder}: expected a folder of pictures")
    index = defaultdict(list)
    for path in folder.rglob("*"):
        if is_picture(path.name) and path.is_file():
            # The second differs for Label Studio's uploads, whose prefix the readers take off.
            names = path.relative_to(folder).as_posix(), file_name(path.as_posix())
            for key in {key for name in names for key in _keys(_place(name))}:
                index[key].append(path)
    return index


def find_pictures(ids: Sequence[Name], folder: Path) -> list[Path | str]:
    """Each image's file, or else "missing" or "ambiguous". A file goes only to the image that names it best."""
    index = _index(folder)
    found: list[Path | str] = ["missing"] * len(ids)
    claims: dict[Path, dict[tuple[int, bool], list[int]]] = defaultdict(lambda: defaultdict(list))
    for image, name in enumerate(ids):
        if key := next((key for key in _keys(_place(str(name))) if key in index), None):
            found[image] = "ambiguous"
            if len(index[key]) == 1:
                claims[index[key][0]][len(key[0]), bool(key[1])].append(image)
    for path, by_exactness in claims.items():
        best = by_exactness[max(by_exactness)]
        if len(best) == 1:
            found[best[0]] = path
    return found


def _embed(path: Path, room: int) -> tuple[str, int]:
    """A data URL and the file's size, or the reason for none and 0."""
    media_type = _MEDIA_TYPES.get(path.suffix.lower())
    if media_type is None:
        return "unsupported", 0
    try:
        if path.stat().st_size > room:
            return "over_limit", 0
        content = path.read_bytes()
    except OSError:
        return "unreadable", 0
    return f"data:{media_type};base64,{b64encode(content).decode()}", len(content)


def embed_pictures(ids: Sequence[Name], shown: Sequence[int], folder: Path) -> dict[str, Any]:
    """For each image that is `shown`, a data URL or the reason why it has none. All `ids` compete for the files."""
    sources, room = [], PICTURE_BYTES
    for found in map(find_pictures(ids, folder).__getitem__, shown):
        source, size = _embed(found, room) if isinstance(found, Path) else (found, 0)
        sources.append(source)
        room -= size
    return {"limit": PICTURE_BYTES, "sources": sources}
