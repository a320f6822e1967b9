"""Flat columns whose runs are given by where each begins."""

from typing import Any

import numpy as np

from rotiou import Ints


def starts(counts: Any) -> Ints:
    """Where each run begins, and then the total."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def runs(first: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The members of the chosen runs, one run after another, and where each run then begins."""
    counts = first[chosen + 1] - first[chosen]
    begins = starts(counts)
    return np.repeat(first[chosen] - begins[:-1], counts) + np.arange(begins[-1]), begins
