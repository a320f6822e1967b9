"""What a run adds to the report, and how runs are put together. Their order changes no figure."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.records import Records

_LEAST_BYTES = 8 << 20


class Sums(NamedTuple):
    """Of the same length in every run."""

    labels: Records
    sizes: Ints
    sweep: Ints  # For each threshold, the matches, and the boxes beyond those of the headline.
    labelers: Records


class KeyedSums(NamedTuple):
    """For the keys that occur, in rising order. The last three have rows of a key and a count."""

    pair_keys: Ints
    pairs: Records
    differences: np.ndarray
    confusions: Ints
    blame: Ints
    mixups: Ints


class Lists(NamedTuple):
    """In the order of the table, run after run."""

    images: Records
    annotations: Records
    comparisons: Records  # Only for verdicts.
    conflicts: Records
    parties: Records


class AttributeSums(NamedTuple):
    counts: Ints  # The matches on which it was compared, and those with equal values.
    similarity: Floats  # The two parts of an exact sum.
    coincidences: Records  # By value.


class Tallies(NamedTuple):
    sums: Sums
    keyed: KeyedSums
    lists: Lists
    attributes: list[AttributeSums]

    def size(self) -> int:
        return sum(column.nbytes for part in (*self[:3], *self.attributes) for column in part)


def _joined(parts: Sequence[Records]) -> Records:
    # As bytes, because NumPy copies records a field at a time.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def _added(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The sum of arrays of one shape, field by field."""
    rows, total = _joined(parts).reshape(len(parts), *parts[0].shape), np.empty_like(parts[0])
    for field in total.dtype.names or [...]:
        total[field] = rows[field].sum(axis=0)
    return total


def _added_by_key(parts: Sequence[np.ndarray], places: Ints, count: int) -> np.ndarray:
    """The sum of the rows that have each of `count` places."""
    rows, total = _joined(parts), np.zeros((count, *parts[0].shape[1:]), parts[0].dtype)
    for column in rows.dtype.names or [(slice(None), at) for at in range(rows.shape[1])]:
        np.add.at(total[column], places, rows[column])
    return total


def _added_counts(parts: Sequence[Ints]) -> Ints:
    rows = np.concatenate(parts)
    keys, places = np.unique(rows[:, 0], return_inverse=True)
    return np.column_stack((keys, np.bincount(places, rows[:, 1], len(keys)).astype(np.int64)))


def merged(parts: list[Tallies]) -> Tallies:
    if len(parts) == 1:
        return parts[0]
    sums, keyed, lists, attributes = (list(zip(*column, strict=True)) for column in zip(*parts, strict=True))
    keys, places = np.unique(np.concatenate(keyed[0]), return_inverse=True)
    by_pair = _added_by_key(keyed[1], places, len(keys)), _added_by_key(keyed[2], places, len(keys))
    return Tallies(
        Sums(*map(_added, sums)),
        KeyedSums(keys, *by_pair, *map(_added_counts, keyed[3:])),
        Lists(*map(_joined, lists)),
        [AttributeSums(*map(_added, zip(*runs, strict=True))) for runs in attributes],
    )


def folded(runs: Iterable[Tallies], check: Callable[[Tallies], None]) -> list[Tallies]:
    """Merges whenever what is held has tripled, so that neither memory nor time grows faster than the result."""
    held: list[Tallies] = []
    size, limit = 0, _LEAST_BYTES
    for run in runs:
        held.append(run)
        size += run.size()
        if size > limit:
            held = [merged(held)]
            check(held[0])
            size = held[0].size()
            limit = max(_LEAST_BYTES, 3 * size)
    return held
