"""The one way in which commands write: never over the user's own files, and whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rotiou import InputError

Folder = Mapping[str, bytes | Iterable[bytes]]
"""Its files by their paths within it, each whole or in pieces."""

_END_BYTES = 1 << 16


def _ends(path: Path) -> tuple[bytes, bytes]:
    with path.open("rb") as stream:
        start = stream.read(_END_BYTES)
        stream.seek(max(0, path.stat().st_size - _END_BYTES))
        return start, stream.read()


def _write_through(path: Path, content: bytes) -> None:
    with path.open("xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _termination_raised() -> Iterator[None]:
    """So that SIGTERM, like Ctrl-C, lets an unfinished output be taken away."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@dataclass(frozen=True)
class Output:
    flag: str
    path: Path
    is_folder: bool = False
    is_earlier_output: Callable[[bytes, bytes], bool] | None = None
    """Given the start and the end of a file that is in the way. Without it, nothing is ever replaced."""

    def _refusal(self, reason: str) -> InputError:
        return InputError((self.flag,), f"{self.path} {reason}")

    def _may_replace(self, path: Path) -> bool:
        return self.is_earlier_output is not None and path.is_file() and self.is_earlier_output(*_ends(path))

    def _is_stream(self) -> bool:
        return not self.is_folder and (self.path.is_char_device() or self.path.is_fifo())

    def check(self, inputs: Iterable[str | Path]) -> None:
        """Call this before the work, so that a mistyped path costs no time."""
        if self._is_stream():
            return
        target = Path(os.path.realpath(self.path))
        if not target.parent.is_dir():
            raise InputError((self.flag,), f"The folder {self.path.parent} does not exist")
        # Both where the name stands and where it leads: either may be behind a link.
        folders = {*target.parents, *Path(os.path.realpath(self.path.parent), self.path.name).parents}
        for given in filter(os.path.exists, inputs):
            if target.exists() and target.samefile(given):
                raise self._refusal("is one of the exports; write somewhere else")
            if any(folder.samefile(given) for folder in folders):
                raise self._refusal(f"is inside the export {given}; write somewhere else")
        if not target.exists():
            return
        if self.is_folder:
            if not (target.is_dir() and all(map(self._may_replace, target.iterdir()))):
                raise self._refusal("must be a new or empty folder, so that none of its files is lost or stays stale")
        elif target.is_dir():
            raise self._refusal("is a folder; name a file")
        elif target.stat().st_size and not self._may_replace(target):
            raise self._refusal("exists, and is no earlier output of this kind; name another file, or remove it")
        if not os.access(target, os.W_OK):
            raise self._refusal("is read-only")

    @contextmanager
    def _draft(self, folder: Path) -> Iterator[Path]:
        """A hidden name on the same file system, which readers of exports pass over. Nothing is left under it."""
        draft = folder / f".rotiou-{secrets.token_hex(8)}"
        try:
            with _termination_raised():
                yield draft
        except OSError as error:
            raise self._refusal(f"was not written: {error.strerror}") from None
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            elif draft.exists():
                draft.unlink()

    def write(self, content: bytes | Folder) -> None:
        if isinstance(content, bytes):
            self._write_file(content)
        else:
            self._write_folder(content)

    def _write_file(self, content: bytes) -> None:
        if self._is_stream():
            self.path.write_bytes(content)
            return
        target = Path(os.path.realpath(self.path))
        with self._draft(target.parent) as draft:
            _write_through(draft, content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)

    def _write_folder(self, files: Folder) -> None:
        target = Path(os.path.realpath(self.path))
        exists = target.exists()
        with self._draft(target if exists else target.parent) as draft:
            new = draft / "new"
            new.mkdir(parents=True)
            for name, content in files.items():
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                with (new / name).open("xb") as stream:  # Two names may be one where case is not told apart.
                    stream.writelines([content] if isinstance(content, bytes) else content)
            if exists:
                _swap_contents(target, new, draft)
            else:
                new.rename(target)


def _swap_contents(folder: Path, new: Path, draft: Path) -> None:
    """A folder that exists keeps its place: it may be a mounted volume, or where the user's shell stands."""
    moves = [(old, draft / f"old-{old.name}") for old in folder.iterdir() if old != draft]
    moves += [(entry, folder / entry.name) for entry in new.iterdir()]
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.rename(source)
        raise
