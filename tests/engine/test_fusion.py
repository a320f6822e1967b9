"""Fusing groups of shapes, as NMS and consensus do. The labelers here are simulated."""

from itertools import permutations

import numpy as np
import pytest
import shapely

import rotiou
from rotiou.inputs.conventions import resolve
from rotiou.inputs.preparing import given_rows
from rotiou.reshaping.fusion import fuse
from tests.engine.outlines import GEOJSON, OUTLINE_FAMILIES, POLYGON, blob, covered, drawn, iou_of, turned
from tests.engine.writing import CONVENTIONS, DEG, QUAD, ROTATED, assert_close, name_of, written


def fused(rows, size, convention, central=0, weights=None):
    """Of groups of one size that lie one after another."""
    given = given_rows(rows, resolve(convention), "boxes")
    starts = np.arange(0, len(given.rows) + 1, size)
    return fuse(given, np.arange(starts[-1]), starts, starts[:-1] + central, weights)


def heading(row, convention):
    corners = rotiou.convert([row], "quad", **convention)[0]
    return np.degrees(np.arctan2(corners[3] - corners[1], corners[2] - corners[0]))


@pytest.mark.parametrize("convention", ROTATED, ids=name_of)
@pytest.mark.parametrize("minority", [[50, 50, 100, 30, 200], [50, 50, 30, 100, 110], [50, 50, 30, 100, -70]])
def test_a_fused_box_faces_as_most_of_its_members_do(convention, minority):
    for rows in permutations([[49, 50, 100, 30, 19], [51, 50, 100, 30, 21], minority]):
        for central in range(3):
            (row,) = fused(written(rows, convention), 3, convention, central)
            assert heading(row, convention) == pytest.approx(20, abs=0.5)
            assert rotiou.iou([row], [minority], b_convention=DEG, **convention)[0] > 0.98


def test_quads_that_face_alike_agree_however_they_are_wound():
    square = np.array([[0, 0], [9, 0], [9, 4], [0, 4]])
    quads = [square[[2, 3, 0, 1]], square[[2, 3, 0, 1]], square, square, square[[3, 2, 1, 0]]]
    assert fused(quads, 5, QUAD).tolist() == [square.ravel().tolist()]


@pytest.mark.parametrize("convention", [*CONVENTIONS, POLYGON, GEOJSON], ids=name_of)
def test_two_boxes_give_their_weighted_mean(convention):
    rows = rotiou.convert([[100, 100, 80, 40, 0], [104, 96, 84, 44, 0]], convention, **DEG)
    row = fused(rows, 2, convention, weights=np.array([0.9, 0.3]))
    assert_close(rotiou.convert(row, "cxcywh", **convention), [[101, 99, 81, 41]])


def building(rng):
    w, h = rng.uniform(40, 90, 2)
    return turned(np.array([[0, 0], [w, 0], [w, h / 2], [w / 2, h / 2], [w / 2, h], [0, h]]), rng.uniform(0, 360))


def lake(rng):
    angle = np.arange(600) * np.pi / 300
    radius = 50 * (1 + sum(0.3 / k * np.sin(k * angle + rng.uniform(0, 7)) for k in (2, 3, 5)))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def curved_word(rng):
    angle = np.linspace(0, rng.uniform(1, 2.5), 300)
    arc = np.column_stack([np.cos(angle), np.sin(angle)])
    return np.vstack([100 * arc, 86 * arc[::-1]])


def traced(truth, rng, clicks, noise):
    """A labeler's outline: clicks of their own along the truth, from any corner and in either direction."""
    if len(truth) > clicks:
        count = rng.integers(clicks * 2 // 3, clicks * 4 // 3)
        places = ((np.arange(count) + rng.uniform(0, 0.7, count)) * len(truth) / count).astype(int)
        # A long step is a straight side between two corners, which everybody clicks.
        steps = np.hypot(*(np.roll(truth, -1, axis=0) - truth).T)
        corners = np.flatnonzero((steps > 5) | (np.roll(steps, 1) > 5))
        truth = truth[np.union1d((places + rng.integers(len(truth))) % len(truth), corners)]
    points = truth + rng.normal(0, noise, truth.shape) + rng.normal(0, noise, 2)
    return np.roll(points, rng.integers(len(points)), axis=0)[:: rng.choice([1, -1])]


@pytest.mark.parametrize(
    ("draw", "clicks", "noise"), [(building, 9, 1.5), (lake, 14, 0.7), (lake, 40, 1.5), (curved_word, 14, 1.5)]
)
@pytest.mark.parametrize(("careful", "wild"), [(2, 0), (3, 0), (7, 0), (2, 1)])
def test_a_fused_outline_is_nearer_the_truth_than_the_average_labeler(rng, draw, clicks, noise, careful, wild):
    """With a wild labeler, than the average of all; and it stays near the careful ones. `-s` prints the figures."""
    ours, careful_ones, everyone = [], [], []
    for truth in (draw(rng) for _ in range(40)):
        group = [traced(truth, rng, clicks, noise) for _ in range(careful)]
        group += [traced(truth, rng, clicks, noise) * 1.25 + rng.normal(0, 8, 2) for _ in range(wild)]
        central = rotiou.matrix(group, **POLYGON).sum(axis=1).argmax()
        (outline,) = fused(group, len(group), POLYGON, central)
        assert len(outline) <= 2 * 3 * max(map(len, group))
        ious = [iou_of(truth, one) for one in group]
        ours.append(iou_of(truth, outline))
        careful_ones.append(np.mean(ious[:careful]))
        everyone.append(np.mean(ious))
    ours, careful_ones, everyone = map(np.mean, (ours, careful_ones, everyone))
    print(f"\n{draw.__name__} {careful}+{wild}: fused {ours:.3f}, all {everyone:.3f}, careful {careful_ones:.3f}")
    assert ours > everyone
    assert ours > careful_ones - 0.01


def test_two_that_agree_outvote_a_wild_third(rng):
    for _ in range(20):
        outline = blob(rng)
        assert_close(fused([outline, outline[::-1], blob(rng) * 1.5], 3, POLYGON)[0], outline.ravel())


def test_corners_stay_corners(rng):
    truths = [building(rng) for _ in range(50)]
    outlines = fused([traced(truth, rng, 9, 1) for truth in truths for _ in range(3)], 3, POLYGON)
    assert np.median(np.diff(outlines.first_point)) == 6


def test_holes_and_parts_need_half_of_the_votes():
    def shape(grow, *extras):
        whole = shapely.box(-grow, -grow, 100 + grow, 100 + grow).difference(shapely.box(10, 10, 40 + grow, 40))
        for extra in extras:
            whole = whole.symmetric_difference(extra)
        return whole

    island, own_hole, own_island = (
        shapely.box(120, 0, 150, 30),
        shapely.box(60, 60, 70, 70),
        shapely.box(0, 120, 9, 129),
    )
    (found,) = fused([shape(0, island, own_hole, own_island), shape(1, island), shape(2)], 3, GEOJSON)
    assert covered(found).symmetric_difference(shape(1, island)).area < 1e-9


@pytest.mark.parametrize("family", OUTLINE_FAMILIES)
@pytest.mark.parametrize("convention", [POLYGON, GEOJSON], ids=name_of)
def test_any_outlines_fuse_to_one_that_is_accepted_whatever_else_is_in_the_call(rng, family, convention):
    rows = [outline * 1e-3 + 4e6 for pair in zip(*drawn(family, rng, 12), strict=True) for outline in pair]
    rows = rotiou.convert([*rows, [0, 0, 1, 1, 2, 2], [5] * 6], convention, **POLYGON)
    found = fused(rows, 2, convention)
    assert (len(found), found.format) == (13, convention["format"])
    assert rotiou.find_faults(found.tolist(), **convention) == []
    assert fused(rows[10:12], 2, convention)[0] == found[5]
    assert found[12] == rows[24]


def test_outlines_too_intricate_to_fuse_in_seconds_give_the_central_one():
    angles = np.arange(20_000) * np.pi / 10_000
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([1, 0.5], 10_000)[:, None]
    group = [star, star * 0.9 + 0.3, star * 1.1 - 0.3]
    assert_close(fused(group, 3, POLYGON).points, star)
    with rotiou.Budget(work=200_000_000), pytest.raises(rotiou.LimitError):
        fused(group, 3, POLYGON)
