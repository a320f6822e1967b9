"""What a run adds to the report, and how runs are put together. Their order changes no figure."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rotiou.cpu.ordering import distinct
from rotiou.inputs.arrays import NO_INTS, Flags, Floats, Ints, flattened
from rotiou.review.records import Records
from rotiou.review.report import Conflict, ImageScore
from rotiou.runtime.compiling import kernel

_LEAST_BYTES = 32 << 20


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


class Written(NamedTuple):
    """Of `Lists`, as the report has them, where the plan writes them run by run."""

    images: list[ImageScore]
    conflicts: list[Conflict]


class Tallies(NamedTuple):
    sums: Sums
    keyed: KeyedSums
    lists: Lists
    attributes: list[AttributeSums]
    written: Written

    def size(self) -> int:
        return sum(column.nbytes for part in (*self[:3], *self.attributes) for column in part)


def _joined(parts: Sequence[Records]) -> Records:
    # As bytes, because NumPy copies records a field at a time.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


@kernel
def _add_rows(rows: Ints, is_float: Flags, places: Ints, total: Ints) -> None:
    """Rows of eight-byte words, some of which hold floats. Without `places`, they go round `total` in turn."""
    for at in range(len(rows)):
        to = places[at] if len(places) else at % len(total)
        for word in range(rows.shape[1]):
            own, other = total[to, word], rows[at, word]
            as_floats = np.float64(np.int64(own).view(np.float64) + np.int64(other).view(np.float64)).view(np.int64)
            total[to, word] = as_floats if is_float[word] else own + other


@cache
def _float_words(dtype: np.dtype[Any], columns: int) -> Flags:
    fields = [dtype[name] for name in dtype.names] if dtype.names else [dtype] * columns
    return np.array([field.kind != "i" for field in fields for _ in range(field.itemsize // 8)])


def _added(parts: Sequence[np.ndarray], places: Ints = NO_INTS, count: int | None = None) -> np.ndarray:
    """The sum of arrays of one shape; or of the rows that have each of `count` places."""
    total = np.zeros((len(parts[0]) if count is None else count, *parts[0].shape[1:]), parts[0].dtype)
    is_float = _float_words(total.dtype, math.prod(total.shape[1:]))
    rows, words = (array.view(np.int64).reshape(-1, len(is_float)) for array in (_joined(parts), total))
    _add_rows(rows, is_float, places, words)
    return total


def _added_counts(parts: Sequence[Ints]) -> Ints:
    keys, places = distinct(np.concatenate([part[:, 0] for part in parts]))
    total = _added(parts, places, len(keys))
    total[:, 0] = keys
    return total


def merged(parts: list[Tallies]) -> Tallies:
    if len(parts) == 1:
        return parts[0]
    sums, keyed, lists, attributes, written = (list(zip(*column, strict=True)) for column in zip(*parts, strict=True))
    keys, places = distinct(np.concatenate(keyed[0]))
    by_pair = _added(keyed[1], places, len(keys)), _added(keyed[2], places, len(keys))
    return Tallies(
        Sums(*map(_added, sums)),
        KeyedSums(keys, *by_pair, *map(_added_counts, keyed[3:])),
        Lists(*map(_joined, lists)),
        [AttributeSums(*map(_added, zip(*runs, strict=True))) for runs in attributes],
        Written(*map(flattened, written)),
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
