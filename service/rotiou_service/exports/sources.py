"""Lists the files of each path or upload, and names the labeler."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rotiou_service.exports.files import File, Unpacker, clean, is_hidden, is_wanted
from rotiou_service.exports.values import file_error


class Source(NamedTuple):
    """One path or upload."""

    name: str
    labeler: str
    files: list[File]
    is_collection: bool
    links: list[str]
    """The links within it that were followed."""


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.read()
    except OSError as error:
        raise file_error(clean(path), "", error.strerror or "It cannot be read") from None


def _on_disk(path: str, within: str) -> File:
    return File(clean(path), clean(within), os.stat(path).st_size, partial(_read_file, path), path)


def _in_folder(top: str, links: list[str]) -> Iterator[File]:
    """Linked folders are followed, and each folder is entered once."""
    waiting, entered = [(top, "")], set()
    while waiting:
        folder, within = waiting.pop()
        if (real := os.path.realpath(folder)) in entered:
            continue
        entered.add(real)
        with os.scandir(folder) as found:
            entries = sorted((one for one in found if not is_hidden(one.name)), key=lambda one: one.name)
        for entry in entries:
            if entry.is_dir():
                waiting.insert(0 if entry.is_symlink() else len(waiting), (entry.path, f"{within}{entry.name}/"))
            elif is_wanted(entry.name):
                yield _on_disk(entry.path, within + entry.name)
            else:
                continue
            if entry.is_symlink():
                links.append(entry.path)


def _labelers(paths: Sequence[tuple[PurePosixPath, bool]]) -> list[str]:
    """The stem of each file and the name of each folder. Where those clash, as much of the path as tells them apart."""
    names = [path.name if is_folder else path.stem for path, is_folder in paths]
    for longer in (
        lambda path, is_folder: f"{path.parent.name}/{path.name if is_folder else path.stem}".lstrip("/"),
        lambda path, _: path.name,
        lambda path, _: str(path),
    ):
        counts = Counter(names)
        tried = [longer(*path) if counts[name] > 1 else name for path, name in zip(paths, names, strict=True)]
        if len(set(tried)) > len(counts):
            names = tried
    seen: Counter[str] = Counter()
    for at, name in enumerate(names):
        seen[name] += 1
        names[at] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _source(name: str, labeler: str, files: list[File], is_folder: bool, links: list[str]) -> Source:
    files.sort(key=lambda file: file.path)
    return Source(name, labeler, files, is_folder or name.lower().endswith(".zip"), links)


def _sources_on_disk(paths: Sequence[Path], unpacker: Unpacker) -> list[Source]:
    whole = [(PurePosixPath(clean(os.path.abspath(path))), os.path.isdir(path)) for path in paths]
    sources = []
    for path, (_, is_folder), labeler in zip(paths, whole, _labelers(whole), strict=True):
        links: list[str] = []
        try:
            files = list(_in_folder(str(path), links)) if is_folder else [_on_disk(str(path), path.name)]
        except OSError as error:
            raise file_error(clean(str(error.filename or path)), "", error.strerror or "It cannot be read") from None
        sources.append(_source(clean(str(path)), labeler, unpacker.expand(files, labeler), is_folder, links))
    return sources


def sources_of_paths(paths: Sequence[str | Path | Source], unpacker: Unpacker) -> list[Source]:
    """A source among them, such as one fetched from a server, keeps its place."""
    given = [one for one in paths if isinstance(one, Source) or Path(one).name != "__MACOSX"]
    on_disk = iter(_sources_on_disk([Path(one) for one in given if not isinstance(one, Source)], unpacker))
    return [one if isinstance(one, Source) else next(on_disk) for one in given]


def sources_of_uploads(uploads: Sequence[tuple[str, bytes]], unpacker: Unpacker) -> list[Source]:
    tops: list[tuple[PurePosixPath, bool]] = []
    contents: list[list[File]] = []
    folders: dict[str, list[File]] = {}
    for given, data in uploads:
        path = PurePosixPath(clean(given).strip("/") or "upload")
        if any(map(is_hidden, path.parts)):
            continue
        top, _, within = str(path).partition("/")
        file = File(str(path), within or top, len(data), partial(bytes, data))
        if not within:
            tops.append((path, False))
            contents.append([file])
            continue
        if top not in folders:
            tops.append((PurePosixPath(top), True))
            contents.append(folders.setdefault(top, []))
        if is_wanted(within):
            folders[top].append(file)
    return [
        _source(str(path), labeler, unpacker.expand(files, labeler), is_folder, [])
        for (path, is_folder), labeler, files in zip(tops, _labelers(tops), contents, strict=True)
    ]
