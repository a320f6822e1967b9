"""A report's conflicts as a sequence that makes them only when they are asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rotiou.inputs.arrays import Ints, offsets_of
from rotiou.json_text.objects import objects_as_json
from rotiou.review.conflicts import CONFLICT_TYPES
from rotiou.review.fields import Subject, as_columns, as_objects
from rotiou.review.report import Conflict, ConflictType
from rotiou.review.stores import Held, Spool

# About so many are quick to make and light to hold.
_PIECE = 4096


class LazyConflicts(Sequence[Conflict]):
    """Those of a project in parts wait in a temporary file. A copy, or a pickle, is a plain list."""

    def __init__(self, subject: Subject, store: Held | Spool, order: Ints | None, by_image: Ints) -> None:
        self._subject, self._store = subject, store
        self._images = np.flatnonzero(by_image) if order is None else order[by_image[order] > 0]
        self._starts = offsets_of(by_image[self._images])
        self._last_read: tuple[int, list[Conflict]] = -1, []

    def __len__(self) -> int:
        return self._starts.item(-1)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _objects(self, images: Ints) -> list[Conflict]:
        return as_objects(self._subject, self._store.listed(images))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        place, (known, conflicts) = int(self._starts.searchsorted(chosen, "right")) - 1, self._last_read
        if place != known:
            self._last_read = place, (conflicts := self._objects(self._images[place : place + 1]))
        return conflicts[chosen - self._starts.item(place)]

    def _pieces(self) -> list[Ints]:
        """Whole images."""
        return np.split(self._images, np.flatnonzero(np.diff(self._starts[:-1] // _PIECE)) + 1) if self else []

    def __iter__(self) -> Iterator[Conflict]:
        for images in self._pieces():
            yield from self._objects(images)

    def centres(self) -> Iterator[list[float]]:
        """For each, x and y of the centre of the bounds of its first box."""
        for images in self._pieces():
            yield from self._store.centres(images).tolist()

    def json_pieces(self) -> Iterator[bytes | memoryview]:
        """Together, what orjson writes for their list. No conflict is made for it."""
        for at, images in enumerate(self._pieces()):
            conflicts = self._store.listed(images)
            yield b"," if at else b"["
            yield objects_as_json(as_columns(self._subject, conflicts), conflicts.rows["parties"])
        yield b"]" if self else b"[]"

    def counts(self) -> dict[ConflictType, int]:
        """By type, for the types that occur."""
        return {type: count for type, count in zip(CONFLICT_TYPES, self._store.by_type.tolist(), strict=True) if count}
