"""Polygons against shapely, against closed forms, and against the same shapes as boxes."""

import gc
import json

import numpy as np
import pytest
import shapely

import rotiou
from rotiou.cpu.backend import iou_loops
from rotiou.cpu.dense import fill_matrix
from rotiou.inputs.conventions import resolve
from rotiou.inputs.polygon_rows import interleaved
from rotiou.inputs.preparing import given_rows, prepare
from tests import families
from tests.engine.outlines import (
    GEOJSON,
    OUTLINE_FAMILIES,
    POLYGON,
    POLYGON_SCORES,
    blob,
    comb,
    drawn,
    metrics,
    turned,
)
from tests.engine.test_matrix import assert_sparse_is_filtered
from tests.engine.writing import CONVENTIONS, assert_close, name_of, written


def scores(a, b, **convention):
    return np.array([rotiou.pairwise(a, b, **options, **convention) for options in POLYGON_SCORES.values()]).T


@pytest.mark.parametrize("family", OUTLINE_FAMILIES)
def test_every_metric_is_shapelys(rng, family):
    a, b = drawn(family, rng, 40)
    assert_close(scores(a, b, **POLYGON), list(map(metrics, a, b, strict=True)))
    assert_close(scores(b, a, **POLYGON), list(map(metrics, b, a, strict=True)))
    assert (rotiou.iou(a, a, **POLYGON) == 1).all()


def test_the_same_outline_scores_exactly_1_and_a_touching_one_exactly_0(rng):
    assert (rotiou.iou(*drawn("rewritten", rng, 100), **POLYGON) == 1).all()
    assert (rotiou.iou(*drawn("touching", rng, 100), **POLYGON) == 0).all()


@pytest.mark.parametrize("family", ["blobs", "combs", "self_crossing"])
@pytest.mark.parametrize(("scale", "offset"), [(2.0**-900, 0), (2.0**900, 0), (2.0**-20, 4e6), (1, -1e12)])
def test_tiny_huge_and_far_from_the_origin(rng, family, scale, offset):
    a, b = ([outline * scale + offset for outline in side] for side in drawn(family, rng, 10))
    # Bringing them back rounds nothing.
    expected = [metrics((p - offset) / scale, (q - offset) / scale) for p, q in zip(a, b, strict=True)]
    assert_close(scores(a, b, **POLYGON), expected)


def test_holes_and_parts(rng):
    def islands():
        parts = [shapely.Polygon(blob(rng, spread=90)) for _ in range(3)]
        return shapely.union_all(parts).difference(shapely.Polygon(blob(rng, spread=200) * 0.3))

    a, b = ([islands() for _ in range(40)] for _ in range(2))
    assert {(shape.geom_type, bool(getattr(shape, "interiors", 0))) for shape in a} >= {
        ("MultiPolygon", False),
        ("Polygon", True),
    }
    as_json = [json.loads(shapely.to_geojson(shape.reverse())) for shape in b]
    assert_close(scores(a, as_json, **GEOJSON), list(map(metrics, a, b, strict=True)))


def test_parts_that_overlap_and_holes_that_stray_cover_what_make_valid_gives(rng):
    a = [shapely.MultiPolygon([shapely.Polygon(blob(rng)) for _ in range(2)]) for _ in range(20)]
    b = [shapely.Polygon(blob(rng), [blob(rng, spread=100) / 2]) for _ in range(20)]
    assert_close(scores(a, b, **GEOJSON), list(map(metrics, a, b, strict=True)))


@pytest.mark.parametrize(("corners", "rounds"), [(5, 2), (7, 3), (31, 2), (40, 3), (9, 1)])
@pytest.mark.parametrize("back", [0, 0.4])
def test_stars_that_circle_their_centre_several_times_or_turn_back(rng, corners, rounds, back):
    angles = np.arange(corners) * 2 * np.pi * rounds / corners + rng.normal(0, back, (50, corners))
    angles[::2] *= -1
    stars = np.stack([np.cos(angles), np.sin(angles)], -1) * rng.uniform(0.8, 1, (50, corners, 1))
    covered = shapely.area(shapely.make_valid(shapely.polygons(stars)))
    assert_close(rotiou.iou(stars, [[-1, -1, 1, -1, 1, 1, -1, 1]] * 50, **POLYGON), covered / 4)


def test_a_line_that_is_only_retraced_encloses_nothing():
    """Here `make_valid` would fill the pocket behind the line, though the outline never goes round it."""
    notched = [0, 0, 4, 0, 4, 4, 3, 4, 1, 4, 3, 4, 3, 2, 1, 2, 1, 4, 0, 4]
    keyhole = [0, 0, 4, 0, 4, 4, 0, 4, 0, 0, 1, 1, 1, 3, 3, 3, 3, 1, 1, 1]
    assert_close(rotiou.matrix([notched, keyhole], [[0, 0, 4, 0, 4, 4, 0, 4]], **POLYGON), 0.75)


def test_outlines_without_area_overlap_nothing():
    flat = [[0, 0, 1, 1, 3, 3], [1] * 6, [0.1, 0.2, 0.4, 0.8, 0.7, 1.4], [0, 0, 2, 0, 2, 2, 2, 0], [0, 0, 0, 1, 0, 2]]
    every = [*flat, [-5, -5, 9, -5, 0, 9]]
    for options in POLYGON_SCORES.values():
        values = rotiou.matrix(flat, every, **options, **POLYGON)
        assert ((values <= 0) & (values >= -1)).all()


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_boxes_against_polygons_score_as_against_quads(rng, convention):
    a, b = written(families.boxes(rng, 50) + np.array([1e9, 1e9, 0, 0, 0]), convention), families.boxes(rng, 50)
    quads = families.as_quads(b) // 1 + 1e9
    # The centroid of a parallelogram is the mean of its corners.
    quads[:, 4:6] = quads[:, 2:4] + quads[:, 6:8] - quads[:, 0:2]
    expected = scores(a, quads, b_convention="quad", **convention)
    assert expected[:, 0].max() > 0.2
    assert_close(scores(a, quads, b_convention="polygon", **convention), expected)


@pytest.mark.parametrize("spread", [30, 1500])
def test_pairs_dense_and_sparse_agree_to_the_last_bit(rng, set_threads, spread):
    a, b = (rotiou.checked_rows([blob(rng, spread=spread) for _ in range(n)], "polygon") for n in (70, 261))
    rows, cols = np.divmod(np.arange(len(a) * len(b)), len(b))
    for threads, options in enumerate(POLYGON_SCORES.values()):
        set_threads(1 + threads % 3)
        dense = rotiou.matrix(a, b, **options, **POLYGON)
        assert np.array_equal(dense.ravel(), rotiou.pairwise(a[rows], b[cols], **options, **POLYGON))
        for min_value in -0.4, 0, 0.3:
            assert_sparse_is_filtered(rotiou.matrix(a, b, min_value=min_value, **options, **POLYGON), dense, min_value)


@pytest.mark.parametrize("degrees", [0, 31])
def test_combs_of_ten_thousand_corners(degrees):
    a = comb(2500)
    b = turned(a - 0.5, 90) + 0.5
    # The teeth share a quarter of the square, and neither spine is touched.
    assert_close(rotiou.iou([turned(a, degrees)], [turned(b, degrees)], **POLYGON), 0.25 / (2 * 0.625 - 0.25), 1e-10)


def circle(corners, radius=1.0):
    angle = np.arange(corners) * 2 * np.pi / corners
    return np.column_stack([np.cos(angle), np.sin(angle)]) * np.reshape(radius, (-1, 1))


def test_long_outlines_are_scored():
    assert_close(scores([circle(100_000)], [circle(100_000, 0.5)], **POLYGON)[0, [0, 3, 5]], 0.25)
    upright = comb(25_000)[:, ::-1]
    assert_close(rotiou.iou([upright], [upright * [1, 0.5]], **POLYGON), 0.5)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda rng: comb(25_000), "above one another"),
        (lambda rng: rng.random((100_000, 2)), "above one another"),
        (lambda rng: circle(100_000, np.tile([1, 0.01], 50_000)), "above one another"),
        (lambda rng: rng.random((2000, 2)), "untangle"),
    ],
)
def test_outlines_that_would_take_minutes_are_refused(rng, draw, words):
    with pytest.raises(rotiou.InputError, match=words) as caught:
        rotiou.iou([circle(5)] * 2, [circle(5), draw(rng)], **POLYGON)
    assert (caught.value.loc, caught.value.type) == (("b", 1), "too_intricate")


CALLS = {
    "pairs": lambda shapes: rotiou.iou(shapes[:1] * 30, shapes, **POLYGON),
    "dense": lambda shapes: rotiou.matrix(shapes, **POLYGON),
    "culled": lambda shapes: rotiou.matrix(shapes, [*shapes, *[circle(3) + 9] * 300], **POLYGON),
    "sparse": lambda shapes: rotiou.matrix(shapes, min_value=0, **POLYGON),
    "nms": lambda shapes: rotiou.nms(shapes, np.ones(30), 1, **POLYGON),
    "match": lambda shapes: rotiou.match(shapes, shapes, 0, **POLYGON),
}


@pytest.mark.parametrize("name", CALLS)
def test_work_counts_the_edges_that_meet(name):
    def work_on(shape):
        with rotiou.Budget() as budget:
            CALLS[name]([shape + at * 1e-4 for at in range(30)])
        return budget.max_work - budget.work

    smooth, toothed = work_on(circle(402)), work_on(turned(comb(100), 1))
    assert work_on(circle(8)) * 3 < smooth < toothed / 3
    with rotiou.Budget(work=toothed * 9 // 10), pytest.raises(rotiou.LimitError):
        CALLS[name]([turned(comb(100), 1) + at * 1e-4 for at in range(30)])


def test_untangling_is_paid_for_before_it_is_done(rng):
    with rotiou.Budget(work=10_000_000), pytest.raises(rotiou.LimitError):
        rotiou.find_faults([rng.random((150, 2))], **POLYGON)


def test_selections_of_prepared_rows_keep_their_edges_alive(rng):
    outlines = [blob(rng, 300) for _ in range(6)]
    parts = (prepare(given_rows(outlines[at::2], resolve(POLYGON), "a"), "polygon") for at in range(2))
    rows = interleaved(list(parts), [slice(0, 6, 2), slice(1, 6, 2)]).take(np.arange(6), axis=0)[np.arange(6)]
    gc.collect()
    expected, found = rotiou.matrix(outlines[::-1], **POLYGON)[::-1, ::-1], np.empty((6, 6))
    fill_matrix(rows, rows, iou_loops("polygon", True), found)
    assert np.array_equal(found, expected)


def test_two_real_labelers(samples):
    paths = (samples / "geojson" / name / "buildings.geojson" for name in "ab")
    a, b = (json.loads(path.read_text())["features"] for path in paths)
    found, expected = rotiou.match(a, b, **GEOJSON), json.loads((samples / "expected.json").read_text())["geojson"]
    assert {"matches": len(found.matches), "boxes": len(a) + len(b), "f1": found.f1} == pytest.approx(expected)
