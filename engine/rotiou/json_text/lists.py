"""Looks over the lists of a JSON text without parsing it, a block of bytes at a time."""

import numpy as np

from rotiou.cpu.intrinsics import BLOCK, bit_count, equal_bytes, lowest_bit
from rotiou.inputs.arrays import Text
from rotiou.runtime.compiling import helper, kernel

_OPEN, _CLOSE, _COMMA, _COLON, _SPACE = b"[],: "
_NONE_YET, _UNEVEN = -1, 0


@helper
def _follows_key(text: Text, at: int) -> bool:
    while at > 1 and text[at - 1] <= _SPACE:
        at -= 1
    return at > 0 and text[at - 1] == _COLON


@kernel
def _survey(text: Text) -> tuple[int, int]:
    lists, width, commas = 0, _NONE_YET, 0
    before_row = -1  # The count of commas at the start of the row that is open.
    for start in range(0, len(text), BLOCK):
        at = min(start, len(text) - BLOCK)
        opens, closes = equal_bytes(text, at, _OPEN) >> start - at, equal_bytes(text, at, _CLOSE) >> start - at
        comma_bits, brackets = equal_bytes(text, at, _COMMA) >> start - at, opens | closes
        lists += bit_count(opens)
        while brackets and width != _UNEVEN:
            bit = lowest_bit(brackets)
            passed, brackets = commas + bit_count(comma_bits & (1 << bit) - 1), brackets & brackets - 1
            if opens >> bit & 1:
                width = width if before_row < 0 else _UNEVEN
                before_row = -1 if _follows_key(text, start + bit) else passed
            elif before_row >= 0:
                length, before_row = passed - before_row + 1, -1
                width = length if width == length or width == _NONE_YET else _UNEVEN  # noqa: SIM109
        commas += bit_count(comma_bits)
    return lists, width if width > 1 else _UNEVEN


def survey_lists(text: bytes) -> tuple[int, int]:
    """The count of "[", and the width of the rows, which are the lists that stand directly in a list.

    That is 0 unless no row holds a list and all have as many items, two or more. Brackets and commas in strings are
    counted too. They can make the width 0, but never hide that a row of numbers has another.
    """
    return _survey(np.frombuffer(text.ljust(BLOCK), np.uint8))
