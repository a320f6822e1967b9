import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

import rotiou
from tests.engine.reference import best_matching, reaches
from tests.engine.writing import DEG, QUAD, assert_close, written
from tests.families import boxes, on_a_grid


def assert_optimal(found, ious, allowed, best):
    pairs = [(one.a, one.b) for one in found.matches]
    assert all(allowed[pair] for pair in pairs)
    assert pairs == sorted(pairs)
    assert [one.iou for one in found.matches] == [ious[pair] for pair in pairs]
    assert sorted([a for a, _ in pairs] + found.unmatched_a) == list(range(ious.shape[0]))
    assert sorted([b for _, b in pairs] + found.unmatched_b) == list(range(ious.shape[1]))
    assert len(pairs) == len(best)
    assert_close(sum(ious[pair] for pair in pairs), sum(ious[pair] for pair in best))


@pytest.mark.parametrize("threshold", [0, 0.25, 0.5])
def test_matching_equals_exhaustive_search(rng, threshold):
    for trial in range(100):
        a, b = (on_a_grid(rng, n)[0] if trial % 2 else boxes(rng, n, 50) for n in rng.integers(0, 8, 2))
        labels_a, labels_b = (rng.integers(0, 1 + trial % 3, len(rows)) for rows in (a, b))
        ious = rotiou.matrix(a, b, **DEG)
        allowed = reaches(ious, threshold) & np.equal.outer(labels_a, labels_b)
        found = rotiou.match(a, b, threshold, labels_a=labels_a, labels_b=labels_b, **DEG)
        assert_optimal(found, ious, allowed, best_matching(ious, allowed))


@pytest.mark.parametrize(("count_a", "count_b", "spread"), [(900, 900, 1100), (1200, 500, 1100), (500, 1200, 1300)])
@pytest.mark.parametrize("tied", [False, True])
def test_large_groups_equal_scipys_solver(rng, count_a, count_b, spread, tied):
    a, b = boxes(rng, count_a, spread), boxes(rng, count_b, spread)
    if tied:
        a, b = (np.round(rows / 20) * [20, 20, 0, 0, 0] + [0, 0, 60, 60, 0] for rows in (a, b))
    ious = rotiou.matrix(a, b, **DEG)
    allowed = reaches(ious, 0.02)
    picks = zip(*linear_sum_assignment((2000 + ious) * allowed, maximize=True), strict=True)
    assert_optimal(rotiou.match(a, b, 0.02, **DEG), ious, allowed, [pair for pair in picks if allowed[pair]])
    assert np.bincount(connected_components(allowed @ allowed.T)[1]).max() > 100


def test_a_chain_of_100_000_boxes_takes_the_most_matches_over_the_closest():
    a = np.arange(100_000)[:, None] * [4.0, 0, 0, 0] + [0, 0, 10, 10]
    with rotiou.Budget(work=1000 * len(a)):
        found = rotiou.match(a, a + np.array([3, 0, 0, 0]), format="xywh")
    assert found.f1 == 1
    assert_close(found.mean_iou, 7 / 13)


def test_labels_against_an_empty_side():
    assert rotiou.match([[0, 0, 1, 1]] * 99, [], labels_a=range(99), format="xyxy").unmatched_a == list(range(99))


def test_figures_take_a_as_the_reference():
    a, b = [[0, 0, 4, 2, 0], [50, 0, 4, 2, 0]], [[90, 0, 4, 2, 0], [70, 0, 4, 2, 0], [0, 0, 3, 2, 0]]
    found = rotiou.match(a, written(b, QUAD), **DEG, b_convention=QUAD)
    assert (found.precision, found.recall, found.f1, found.mean_iou) == pytest.approx((1 / 3, 1 / 2, 2 / 5, 3 / 4))
    nothing = rotiou.match(a, [], labels_a=["x", "y"], **DEG)
    assert (nothing.precision, nothing.recall, nothing.f1, nothing.mean_iou) == (None, 0, 0, None)


def test_a_pair_exactly_at_the_threshold_matches():
    for angle in range(0, 180, 7):
        a, b = [[0.1, 0.7, 0.3, 0.1, angle]], [[0.1, 0.7, 0.1, 0.1, angle]]
        assert rotiou.match(a, b, 1 / 3, **DEG).f1 == 1
        assert rotiou.match(a, b, 1 / 3 + 1e-8, **DEG).f1 == 0
        assert rotiou.match(a, a, 1, **DEG).f1 == 1
