"""Shapes that lie group by group."""

from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints


class Voters(NamedTuple):
    """The members of all groups, one after another."""

    starts: Ints
    """Where each group starts, and then the count."""
    group: Ints
    weights: Floats
    """Above 0, and at most 1."""
    central: Ints
    """By group: the place of the member that the others are lined up with."""

    def totals(self, values: Floats) -> Floats:
        """The sums by group along the last axis."""
        return np.add.reduceat(values, self.starts[:-1], axis=-1)

    def plurality(self, choices: Ints, options: int, weights: Floats) -> Ints:
        """Each group's choice in range(options) that has the most weight; of equals, the lowest."""
        tallies = np.bincount(self.group * options + choices, weights, len(self.central) * options)
        return np.asarray(tallies.reshape(-1, options).argmax(axis=1))
