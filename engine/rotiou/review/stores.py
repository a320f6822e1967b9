"""Where conflicts wait until the order of their images is known: beside the table, or without it in a file."""

import pickle
import threading
import weakref
from contextlib import suppress
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from rotiou.errors import LimitError
from rotiou.inputs.arrays import Floats, Ints, flattened, offsets_of, ranges_of
from rotiou.review.conflicts import CONFLICT_TYPES, MISSING
from rotiou.review.fields import Listed, Subject, listed
from rotiou.review.listing import CONFLICT, PARTY
from rotiou.review.merging import Lists

# A spool of more bytes than this moves from memory to disk.
_MOST_IN_MEMORY = 1 << 23


class Held:
    """Records that refer to the shapes of a whole table."""

    def __init__(self, subject: Subject, lists: Lists) -> None:
        self._subject, self._rows, self._parties = subject, lists.conflicts, lists.parties
        self._first_conflict = offsets_of(lists.images["conflicts"])
        self._first_party = offsets_of(self._rows["parties"])
        self.by_type: Ints = np.bincount(self._rows["type"], minlength=len(CONFLICT_TYPES))

    def listed(self, images: Ints) -> Listed:
        first, last = self._first_conflict[images], self._first_conflict[images + 1]
        parties = self._parties.take(ranges_of(self._first_party[first], self._first_party[last])[0])
        return listed(self._subject, self._rows.take(ranges_of(first, last)[0]), parties)

    def centres(self, images: Ints) -> Floats:
        """Of the bounds of each conflict's first box."""
        chosen = ranges_of(self._first_conflict[images], self._first_conflict[images + 1])[0]
        shapes = self._parties["shape"][self._first_party[chosen] + (self._rows["type"][chosen] == MISSING)]
        return self._subject.table.centres(shapes)

    def packed(self) -> Packed:
        images = np.arange(len(self._first_conflict) - 1)
        if not len(self._rows):
            return Packed(b"", np.zeros_like(images), self.by_type)
        (rows, parties, ids, values), centres = self.listed(images), self.centres(images)
        starts = zip(self._first_conflict.tolist(), self._first_party[self._first_conflict].tolist(), strict=True)
        packs = [
            pickle.dumps((rows[a:b].tobytes(), parties[p:q].tobytes(), ids[p:q], values[a:b], centres[a:b].tobytes()))
            if a < b
            else b""
            for (a, p), (b, q) in pairwise(starts)
        ]
        return Packed(b"".join(packs), np.array(list(map(len, packs))), self.by_type)


class Packed(NamedTuple):
    """The conflicts of a part, each image's readable by themselves."""

    content: bytes
    sizes: Ints  # By image.
    by_type: Ints


class Spool:
    """As `Held`, for a project in parts. Its file has no name, and goes when it does."""

    def __init__(self, may_use_disk: bool) -> None:
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY * may_use_disk, buffering=4096)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts, self._reading = [0], threading.Lock()
        self.by_type: Ints = np.zeros(len(CONFLICT_TYPES), np.int64)

    def add(self, part: Packed) -> None:
        try:
            self._file.write(part.content)
            self._file.flush()
        except OSError as error:
            with suppress(OSError):
                self._file.close()
            message = f"The conflicts cannot wait in a temporary file: {error.strerror}; set TMPDIR to another folder"
            raise LimitError(message) from None
        self._starts += (self._starts[-1] + np.cumsum(part.sizes)).tolist()
        self.by_type += part.by_type

    def _read(self, image: int) -> bytes:
        with self._reading:
            self._file.seek(self._starts[image])
            return self._file.read(self._starts[image + 1] - self._starts[image])

    def listed(self, images: Ints) -> Listed:
        rows, parties, ids, values, _ = zip(*map(pickle.loads, map(self._read, images.tolist())), strict=True)
        joined = np.frombuffer(bytearray().join(rows), CONFLICT)
        joined["image"] = np.repeat(images, list(map(len, values)))
        return Listed(joined, np.frombuffer(b"".join(parties), PARTY), flattened(ids), flattened(values))

    def centres(self, images: Ints) -> Floats:
        return np.frombuffer(b"".join(pickle.loads(self._read(at))[-1] for at in images.tolist())).reshape(-1, 2)
