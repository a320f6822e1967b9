"""Every metric against the 60-digit oracle, to 1e-9."""

import numpy as np
import pytest

import rotiou
from rotiou.inputs.conventions import FORMATS
from tests import oracle
from tests.engine.writing import CONVENTIONS, DEG, QUAD, ROTATED, assert_close, assert_exact, name_of, written
from tests.families import FAMILIES, as_quads, boxes, free_quads, moved, needles

PAIRS = 24


@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
@pytest.mark.parametrize("family", FAMILIES)
def test_hard_families(rng, family, convention):
    a, b = FAMILIES[family](rng, PAIRS)
    assert_exact(written(a, convention), written(b, convention), convention)


def test_these_tests_know_every_format():
    assert {convention["format"] for convention in CONVENTIONS} == set(FORMATS) - {"polygon", "geojson"}


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_every_format(rng, convention):
    for family in "ordinary", "far_from_origin", "needles", "tiny_on_an_edge", "touching":
        a, b = FAMILIES[family](rng, 3)
        assert_exact(written(a, convention), written(b, convention), convention)


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_mixed_conventions(rng, convention):
    for other in CONVENTIONS:
        a, b = FAMILIES[rng.choice(["nearly_identical", "far_from_origin"])](rng, 1)
        assert_exact(written(a, convention), written(b, other), convention, other)


@pytest.mark.parametrize("convention", [c for c in ROTATED if c["format"] not in ("quad", "yolo_obb")], ids=name_of)
def test_huge_angles(rng, convention):
    a, b = written(boxes(rng, 6, 10), convention), written(boxes(rng, 6, 10), convention)
    a[:, 4] = 99_999.5, -100_000.5, 1.234e9, -7.7e15, 3e22, 1e35
    assert_exact(a, b, convention)


def test_the_largest_angles_in_degrees_are_reduced_exactly(rng):
    a, b = boxes(rng, 200), boxes(rng, 200)
    a[:, 4] = rng.choice([-1, 1], 200) * 10 ** rng.uniform(5, 308, 200)
    reduced = np.column_stack((a[:, :4], [int(angle) % 360 + angle % 1 - (angle < 0 < angle % 1) for angle in a[:, 4]]))
    assert_close(rotiou.iou(a, b, **DEG), rotiou.iou(reduced, b, **DEG))


def test_label_studio_takes_negative_sizes(rng):
    convention = {"format": "label_studio", "image_size": (640, 480)}
    a, b = (rng.uniform([40, 40, -30, -30, 0], [50, 50, 30, 30, 360], (PAIRS, 5)) for _ in range(2))
    assert_exact(a, b, convention)


def test_concave_quads(rng):
    a, b = free_quads(rng, 80, 3), free_quads(rng, 80, 3)
    assert sum(len(oracle.hull(oracle.corners(row, "quad"))) == 3 for row in a) > 10
    assert_exact(a, b, QUAD)


def test_quads_on_a_grid_with_repeated_and_collinear_corners(rng):
    quads = rng.integers(0, 4, (500, 8)).astype(float)
    quads = np.delete(quads, [fault.loc[1] for fault in rotiou.find_faults(quads, **QUAD)], axis=0)
    quads = [quad for quad in quads if oracle.signed_area(oracle.corners(quad, "quad"))]
    assert_exact(quads[:100], quads[100:200], QUAD)


def test_exactly_the_crossed_quads_are_refused(rng):
    def cross(p, q, r, s):
        return oracle.side(p, q, r) * oracle.side(p, q, s) < 0 and oracle.side(r, s, p) * oracle.side(r, s, q) < 0

    quads = rng.integers(0, 5, (600, 8)).astype(float)
    corners = quads.view(complex).tolist()
    crossed = [at for at, (p, q, r, s) in enumerate(corners) if cross(p, q, r, s) or cross(q, r, s, p)]
    assert [fault.loc[1] for fault in rotiou.find_faults(quads, **QUAD)] == crossed


@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
def test_distant_pairs(rng, convention):
    a = np.vstack((boxes(rng, 12), needles(rng, 12)[0]))
    b = moved(a, 10 ** rng.uniform(2, 7, 24), rng.choice([0, 1], 24) * 10 ** rng.uniform(0, 7, 24))
    assert_exact(written(a, convention), written(b, convention), convention)


def test_rectangles_as_far_apart_as_floats_allow(rng):
    a, b = boxes(rng, 12), boxes(rng, 12)
    b[:, :2] = 10 ** rng.uniform(8, 300, (12, 1)) * rng.uniform(-1, 1, (12, 2))
    for options in {"metric": "giou"}, {"metric": "diou"}, {"metric": "diou", "enclosure": "aabb"}:
        assert_close(rotiou.pairwise(a, b, **options, **DEG), -1, 1e-5)
        assert_close(rotiou.pairwise(as_quads(a), b, **options, **QUAD, b_convention=DEG), -1, 1e-5)


def test_upright_formats_default_to_the_upright_enclosure_and_keep_the_order_of_sides():
    a, b = [[0, 0, 4, 2]], [[3, 1, 5, 5]]
    truth = oracle.metrics(a[0], b[0], {"format": "xyxy"})
    turned = oracle.metrics([*a[0], 0], [*b[0], 0], {"format": "cvat"})
    for metric in rotiou.giou, rotiou.diou, rotiou.ciou:
        assert_close(metric(a, b, format="xyxy"), truth[f"{metric.__name__}_aabb"])
        assert_close(metric([[*a[0], 0]], [[*b[0], 0]], format="cvat"), turned[f"{metric.__name__}_hull"])
    assert_close(rotiou.iof(a, b, format="xyxy"), 1 / 8)
