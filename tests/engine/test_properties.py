"""What must hold for every pair, checked on many more pairs than the oracle has time for."""

import numpy as np
import pytest

import rotiou
from tests.engine.writing import (
    CONVENTIONS,
    DEG,
    QUAD,
    ROTATED,
    SCORES,
    all_scores,
    assert_close,
    assert_same_box,
    name_of,
    written,
)
from tests.families import FAMILIES, as_quads, boxes, free_quads, moved, needles

both_shapes = pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
SYMMETRIC = [name != "iof" for name in SCORES]
WITHOUT_AABB = [not name.endswith("aabb") for name in SCORES]
LOWEST = np.array([[{"io": 0, "gi": -1, "di": -1, "ci": -1.5}[name[:2]]] for name in SCORES])


def hard_pairs(rng, convention):
    a, b = map(np.vstack, zip(*(family(rng, 1000) for family in FAMILIES.values()), strict=True))
    a, b = written(a, convention), written(b, convention)
    if convention is QUAD:
        return np.vstack((a, free_quads(rng, 2000))), np.vstack((b, free_quads(rng, 2000)))
    return a, b


def assert_in_range(scores):
    assert ((scores >= LOWEST) & (scores <= 1)).all()
    assert (scores[0] <= scores[1]).all()
    assert (scores[3:] <= scores[0]).all()


@both_shapes
def test_symmetry_and_range(rng, convention):
    a, b = hard_pairs(rng, convention)
    scores = all_scores(a, b, **convention)
    assert_in_range(scores)
    assert_close(all_scores(b, a, **convention)[SYMMETRIC], scores[SYMMETRIC])


@both_shapes
def test_range_at_absurd_sizes(rng, convention):
    values = [0, 5e-324, 1e-310, 1e-300, 1e-150, 1e-9, 1, 3, 1e9, 1e150, 1e299]
    rows = rng.choice(values, (40_000, 5)) * rng.choice([-1, 1], (40_000, 5)) ** [1, 1, 0, 0, 1]
    rows[::2, 4] = rng.uniform(-180, 180, 20_000)
    rows = written(rows, convention)
    rows = np.delete(rows, [fault.loc[1] for fault in rotiou.find_faults(rows, **convention)], axis=0)
    assert_in_range(all_scores(rows[1:], rows[:-1], **convention))


@both_shapes
def test_moving_changes_nothing(rng, convention):
    # Sixty-fourths, so that adding up to 2**45 rounds nothing.
    a, b = (np.round(written(boxes(rng, 2000), convention) * 64) / 64 for _ in range(2))
    shift = np.round(2 ** rng.uniform(0, 45, (2000, 2))) * rng.choice([-1, 1], (2000, 2))
    shift = np.tile(shift, 4) if convention is QUAD else np.pad(shift, ((0, 0), (0, 3)))
    assert_close(all_scores(a + shift, b + shift, **convention), all_scores(a, b, **convention))


@both_shapes
def test_turning_changes_nothing(rng, convention):
    degrees = rng.uniform(-720, 720, 2000)

    def turned(rows):
        centre = (rows[:, 0] + 1j * rows[:, 1]) * np.exp(1j * np.radians(degrees))
        return written(np.column_stack((centre.real, centre.imag, rows[:, 2:4], rows[:, 4] + degrees)), convention)

    for family in "ordinary", "sliding", "touching", "on_a_grid":
        a, b = FAMILIES[family](rng, 2000)
        before = all_scores(written(a, convention), written(b, convention), **convention)
        assert_close(all_scores(turned(a), turned(b), **convention)[WITHOUT_AABB], before[WITHOUT_AABB])


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_scaling_changes_nothing(rng, convention):
    a, b = boxes(rng, 581), boxes(rng, 581)
    scale = np.ones((581, 5))
    scale[:, :4] = 10.0 ** np.arange(-290, 291)[:, None]
    before = all_scores(written(a, convention), written(b, convention), **convention)
    assert_close(all_scores(written(a * scale, convention), written(b * scale, convention), **convention), before)


@pytest.mark.parametrize("convention", ROTATED, ids=name_of)
def test_every_way_to_write_a_rectangle(rng, convention):
    a, b = boxes(rng, 200), boxes(rng, 200)
    for quarters in range(-4, 5):
        same = a[:, [0, 1, 3, 2, 4] if quarters % 2 else [0, 1, 2, 3, 4]] + [0, 0, 0, 0, 90 * quarters]
        same = written(same, convention)
        assert_close(all_scores(same, b, **convention, b_convention=DEG), all_scores(a, b, **DEG))
        assert_same_box(same, a, **convention, b_convention=DEG)


def test_every_way_to_write_a_quad_scores_alike_to_the_last_bit(rng):
    a, b = hard_pairs(rng, QUAD)
    expected = all_scores(a, b, **QUAD)
    for way in 1, -1:
        for start in range(4):
            same = np.roll(a.reshape(-1, 4, 2)[:, ::way], start, axis=1).reshape(-1, 8)
            assert np.array_equal(all_scores(same, b, **QUAD), expected)


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_identical_boxes_score_exactly_1(rng, convention):
    for rows in hard_pairs(rng, convention):
        assert (rotiou.iou(rows, rows, **convention) == 1).all()
        assert_same_box(rows, rows, **convention)


@both_shapes
def test_separate_boxes_score_exactly_0(rng, convention):
    a = np.vstack((boxes(rng, 5000), needles(rng, 5000)[0]))
    gap, slide = 1 + 10 ** rng.uniform(-6, 1, len(a)), rng.uniform(-1, 1, len(a))
    for b in moved(a, gap * a[:, 2], slide * a[:, 3]), moved(a, slide * a[:, 2], gap * a[:, 3]):
        assert not all_scores(written(a, convention), written(b, convention), **convention)[:2].any()


def test_a_box_in_the_notch_of_a_concave_quad_scores_exactly_0():
    assert rotiou.iou([[0, 0, 10, 5, 0, 10, 8, 5]], [[0, 4, 2, 4, 2, 6, 0, 6]], **QUAD) == 0


@both_shapes
def test_a_box_without_area_scores_0_even_against_itself(rng, convention):
    solid = rng.integers([0, 0, 20, 20, 0], [9, 9, 99, 99, 1], (300, 5)).astype(float)
    flat = solid * np.tile([[1, 1, 0, 1, 1], [1, 1, 1, 0, 1], [1, 1, 0, 0, 1]], (100, 1))
    flat[:, 4] = rng.uniform(0, 360, 300)
    flat, solid = written(flat, convention), written(solid, convention)
    for a, b in (flat, flat), (flat, solid), (solid, flat):
        scores = all_scores(a, b, **convention)
        assert not scores[:3].any()
        assert_in_range(scores)


def test_a_quad_is_scored_as_drawn():
    kite = [[0, 0, 4, 0, 1, 1, 0, 4]]
    assert_close(rotiou.iou(kite, as_quads(np.array([[2.0, 2, 4, 4, 0]])), **QUAD), 4 / 16)
