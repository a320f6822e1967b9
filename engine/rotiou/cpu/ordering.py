"""Sorting inside kernels. Numba's own sorts are slow to compile, and slow on the short lists that an image has."""

import numpy as np

from rotiou.cpu.intrinsics import bit_count, lowest_bit
from rotiou.cpu.loops import AT_ONCE
from rotiou.inputs.arrays import Ints
from rotiou.runtime.compiling import helper, kernel, stage

# Up to this length, counting the lower keys is quickest: it vectorises, where a sort would branch.
_SHORT = 64
_DIGIT_BITS = 9


@helper
def _rank(keys: Ints, first: int, last: int, order: Ints) -> None:
    for at in range(first, last):
        key, to = keys[at], first
        for other in range(first, last):
            rival = keys[other]
            to += (rival < key) | ((rival == key) & (other < at))
        order[to] = at


@helper
def _merge(keys: Ints, source: Ints, first: int, middle: int, last: int, target: Ints) -> None:
    low, high = first, middle
    for to in range(first, last):
        one, other = source[min(low, middle - 1)], source[min(high, last - 1)]
        take_high = (low >= middle) | ((high < last) & (keys[other] < keys[one]))
        target[to] = other if take_high else one
        low, high = low + 1 - take_high, high + take_high


@helper
def sort_span(keys: Ints, first: int, last: int, order: Ints, scratch: Ints) -> None:
    """Fill order[first:last] with those indices, stably by rising key."""
    if last == first + 1:
        order[first] = first
        return
    for start in range(first, last, _SHORT):
        _rank(keys, start, min(start + _SHORT, last), order)
    width = _SHORT
    while width < last - first:
        for start in range(first, last, 2 * width):
            _merge(keys, order, start, min(start + width, last), min(start + 2 * width, last), scratch)
        for at in range(first, last):
            order[at] = scratch[at]
        width *= 2


@helper
def sort_key(value: float) -> int:
    """An integer that rises with a value that is not negative."""
    return np.float64(value).view(np.int64)  # type: ignore[return-value]


@stage
def rising(keys: Ints) -> Ints:
    """A stable argsort."""
    order = np.empty(len(keys), np.int64)
    sort_span(keys, 0, len(keys), order, np.empty(len(keys), np.int64))
    return order


@helper
def bucket_sort(keys: Ints, items: Ints, first: int, last: int, buckets: int, starts: Ints, out: Ints) -> None:
    """Copy items[first:last] to `out`, stably ordered by the key at the same place. Fills starts[:buckets + 1]."""
    for bucket in range(buckets + 1):
        starts[bucket] = 0
    for at in range(first, last):
        starts[keys[at]] += 1
    end = first
    for bucket in range(buckets + 1):
        end += starts[bucket]
        starts[bucket] = end
    for at in range(last - 1, first - 1, -1):
        key = keys[at]
        starts[key] = to = starts[key] - 1
        out[to] = items[at]


@kernel
def group_by(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """The stable order of keys in range(count), and where each key starts in it."""
    order, starts = np.empty(len(keys), np.int64), np.empty(count + 1, np.int64)
    bucket_sort(keys, np.arange(len(keys)), 0, len(keys), count, starts, order)
    return order, starts


@stage
def rising_by_digits(keys: Ints) -> Ints:
    """As `rising`, and quicker for long lists of keys that are small and not negative."""
    order, moved, digits = np.arange(len(keys)), np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    starts, shift, all_bits = np.empty((1 << _DIGIT_BITS) + 1, np.int64), 0, 0
    for key in keys:
        all_bits |= key
    while all_bits >> shift:
        for at in range(len(keys)):
            digits[at] = keys[order[at]] >> shift & (1 << _DIGIT_BITS) - 1
        bucket_sort(digits, order, 0, len(keys), 1 << _DIGIT_BITS, starts, moved)
        order, moved, shift = moved, order, shift + _DIGIT_BITS
    return order


@kernel
def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Of keys that are not negative: the sorted distinct ones, and the place of each key among them."""
    values, places, count, top = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), 0, 0
    for key in keys:
        top = key if key > top else top
    if top > 8 * len(keys):
        for at in rising(keys):
            if count == 0 or keys[at] != values[count - 1]:
                values[count] = keys[at]
                count += 1
            places[at] = count - 1
        return values[:count], places
    # Few labelers or classes make keys so small that a table is quicker than a sort.
    place_of = np.zeros(top + 1, np.int64)
    for key in keys:
        place_of[key] = 1
    for key in range(top + 1):
        if place_of[key]:
            values[count], place_of[key] = key, count
            count += 1
    for at, key in enumerate(keys):
        places[at] = place_of[key]
    return values[:count], places


@helper
def write_places(mask: int, first: int, out: Ints, to: int) -> int:
    """Write `first` plus the place of each bit that is set, from out[to] on. Returns where they end."""
    end: int = to + bit_count(mask)
    while True:
        for step in range(AT_ONCE):
            out[to + step] = first + lowest_bit(mask)
            mask &= mask - 1
        to += AT_ONCE
        if not mask:
            return end
