"""Lists of rows are read as NumPy reads them, or left to it."""

import sys
from fractions import Fraction

import numpy as np
import pytest

from rotiou.inputs.arrays import as_floats
from rotiou.inputs.python_lists import plain_rows


@pytest.mark.parametrize("width", [0, 2, 5, 9])
def test_floats_and_ints(rng, width):
    choices = [0, -1, 2**53 + 1, -(2**63), 2**63 - 1, -0.0, 0.1, 5e-324, 1e308, float("inf"), float("nan")]
    rows = [[choices[at] for at in row] for row in rng.integers(len(choices), size=(200, width))]
    assert plain_rows(rows).tobytes() == np.array([list(map(float, row)) for row in rows]).tobytes()


@pytest.mark.parametrize("odd", [2**63, np.float32(0.5), np.float64(0.5), Fraction(1, 2), True], ids=repr)
def test_other_numbers_are_left_to_numpy(odd):
    rows = [[1.0, 2], [3, odd]]
    assert plain_rows(rows) is None
    assert as_floats(rows).tolist() == [[1, 2], [3, float(odd)]]


@pytest.mark.parametrize("width", [2, 9])
@pytest.mark.parametrize("odd", [[], [1], [1] * 10, None, "ab", 7, [1, None], [1, "2"], [1, [2]], [1, 10**400]])
def test_anything_else_is_no_array(width, odd):
    assert as_floats([[1] * width, odd, [1] * width]) is None


def test_one_long_row_asks_for_no_memory_for_the_others():
    assert plain_rows([[0] * 10**6] + [[0]] * 10**6) is None


def test_no_reference_is_left_behind():
    class Number(float):
        pass

    rows = [[1.5, Number(1)]]
    watched = Number, rows, rows[0], *rows[0]
    before = list(map(sys.getrefcount, watched))
    assert plain_rows(rows) is None
    assert list(map(sys.getrefcount, watched)) == before
