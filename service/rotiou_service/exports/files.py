"""A file that may hold annotations: on disk, uploaded, or in a zip, which is opened in memory."""

import math
import re
import struct
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from rotiou import InputError, LimitError
from rotiou_service.exports.option_values import for_export
from rotiou_service.exports.values import file_error
from rotiou_service.options import ReadOptions, option

# Label Studio's storage folders name each file by a number alone.
_WANTED = re.compile(
    r"(\.((geo|nd)?jsonl?|manifest|xml|txt|[ct]sv|gt|parquet|names|ya?ml|zip)|(^|/)[0-9]+)$", re.IGNORECASE
)
# Exports shrink to a tenth or a fiftieth. A bomb shrinks to a thousandth, or further with overlapping members.
_MOST_GROWTH, _ALWAYS_UNPACKED = 250, 32 << 20
_ZIP_FAULTS = BadZipFile, zlib.error, struct.error, RuntimeError, EOFError, ValueError, OverflowError, OSError
_HAS_UTF8_NAME = 0x800


class File(NamedTuple):
    name: str
    """As messages show it."""
    path: str
    """Within its folder or zip."""
    size: int
    read: Callable[[], bytes]
    on_disk: str | None = None


def clean(name: str) -> str:
    """One spelling of a name, whichever system wrote it."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return name.replace("\\", "/")


def split_suffix(path: str) -> tuple[str, str]:
    stem, dot, suffix = path.rpartition(".")
    return (stem, dot + suffix.lower()) if stem and "/" not in suffix else (path, "")


def is_hidden(part: str) -> bool:
    return part == "__MACOSX" or (part.startswith(".") and part not in (".", ".."))


def is_wanted(path: str) -> bool:
    return _WANTED.search(path) is not None and not any(map(is_hidden, path.split("/")))


def _bad_zip(name: str, cause: object) -> InputError:
    return file_error(name, "", f"The zip cannot be read ({cause!s:.200}); unpack it and give the folder")


def _read_member(archive: ZipFile, member: ZipInfo, name: str) -> bytes:
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # The others cannot be stopped at a size.
        raise _bad_zip(name, "it is not packed with deflate")
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except _ZIP_FAULTS as error:
        raise _bad_zip(name, error) from None


def _member_path(member: ZipInfo, encoding: str, zip_name: str) -> str:
    """A folder's name need not be legible. A file's must be, as it names an image."""
    if member.flag_bits & _HAS_UTF8_NAME or member.filename.isascii():
        return clean(member.filename)
    path = clean(member.orig_filename.encode("cp437").decode(encoding, "replace"))
    if "\ufffd" in path.rpartition("/")[2] and is_wanted(path):
        message = f"The name {path!r:.200} is not in {encoding}; set {option('encoding')} to its own, such as gbk"
        raise file_error(zip_name, "", message)
    return path


@dataclass
class Unpacker:
    """Keeps zips open until `stack` closes, and holds them all to one limit before anything is unpacked."""

    stack: ExitStack
    options: ReadOptions
    max_bytes: float = math.inf
    unpacked: int = 0

    def expand(self, files: list[File], export: str) -> list[File]:
        """The same files, with each zip's members in its place."""
        expanded = []
        for file in files:
            expanded += self._members(file, export) if file.path[-4:].lower() == ".zip" else [file]
        return expanded

    def _members(self, file: File, export: str) -> list[File]:
        source = file.on_disk or BytesIO(file.read())
        try:
            archive = self.stack.enter_context(ZipFile(source))
        except _ZIP_FAULTS as error:
            raise _bad_zip(file.name, error) from None
        members = list(self._wanted(archive, file, for_export(self.options, "encoding", export) or "UTF-8"))
        size = sum(member.size for member in members)
        self.unpacked += size
        if self.unpacked > self.max_bytes:
            raise LimitError(f"The zips unpack to more than {self.max_bytes:,} bytes; use the command line for these")
        if size > max(_ALWAYS_UNPACKED, _MOST_GROWTH * file.size):
            message = f"The zip unpacks to over {_MOST_GROWTH} times its size; if you trust it, unpack it yourself"
            raise file_error(file.name, "", message)
        return members

    @staticmethod
    def _wanted(archive: ZipFile, file: File, encoding: str) -> Iterator[File]:
        for member in archive.infolist():
            try:
                path = _member_path(member, encoding, file.name).removeprefix("./")
            except LookupError, UnicodeError:
                raise InputError(("encoding",), f"Names in a zip cannot be read as {encoding!r:.80}") from None
            if is_wanted(path):
                name = f"{file.name}/{path}"
                yield File(name, path, member.file_size, partial(_read_member, archive, member, name))


def zip_of(files: Mapping[str, bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, ZIP_DEFLATED, 1)
    return buffer.getvalue()
