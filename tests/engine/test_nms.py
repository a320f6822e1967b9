import math
from functools import partial
from itertools import product

import numpy as np
import pytest
import shapely

import rotiou
from rotiou.cpu.fetching import FAR_FROM_CACHE
from rotiou.cpu.peaks import SORTED_UP_TO
from tests.engine.outlines import GEOJSON, POLYGON, covered
from tests.engine.writing import CONVENTIONS, DEG, QUAD, assert_close, name_of, written
from tests.families import boxes, moved, on_a_grid


def brute_force(ious, scores, threshold=0.5, labels=None, method="hard", sigma=0.5, min_score=-np.inf, max_keep=None):
    scores, alive, keep = np.array(scores, float), np.ones(len(scores), bool), []
    while alive.any():
        best = np.flatnonzero(alive)[np.argmax(scores[alive])]
        keep.append(best)
        alive[best] = False
        rivals = alive if labels is None else alive & (labels == labels[best])
        above = rivals & (ious[best] > threshold + 1e-9)
        if method == "hard":
            alive[above] = False
        elif method == "linear":
            scores[above] *= 1 - ious[best, above]
        else:
            # NumPy's exp can differ in the last bit, which would break exact ties another way.
            scores[rivals] *= [math.exp(-iou * iou / sigma) for iou in ious[best, rivals].tolist()]
    keep = [index for index in keep if scores[index] >= min_score][:max_keep]
    return keep, scores[keep]


def detections(rng):
    return np.repeat(boxes(rng, 40, 600), 10, axis=0) + rng.normal(0, 3, (400, 5))


def huge_among_small(rng):
    rows = detections(rng)
    rows[::25, 2:4] *= 1000
    rows[3::50, 2:4] = 0
    return rows


def far_clusters(rng):
    return detections(rng) + np.repeat([0, 1e5, -1e9, 1e13], 100)[:, None] * [1, -1, 0, 0, 0]


LAYOUTS = {
    "detections": detections,
    "huge_among_small": huge_among_small,
    "far_clusters": far_clusters,
    "crowded": lambda rng: boxes(rng, 400, 20),
    "grid": lambda rng: on_a_grid(rng, 400)[0],
    "copies": lambda rng: np.repeat(boxes(rng, 3), 100, axis=0),
}


@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
@pytest.mark.parametrize("method", ["hard", "linear", "gaussian"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_nms_equals_brute_force(rng, layout, method, convention):
    rows = written(rng.permutation(LAYOUTS[layout](rng)), convention)
    ious, count = rotiou.matrix(rows, **convention), len(rows)
    tied = rng.integers(0, 5, count) / 4
    for scores, options in (
        (rng.random(count), {}),
        (tied, {"threshold": 0, "sigma": 2.0}),
        (tied, {"threshold": 1, "max_keep": 50}),
        (tied, {"threshold": 0.25, "labels": rng.integers(-1, 3, count), "min_score": 0.25}),
        (rng.random(count), {"labels": rng.choice(["ship", "car"], count), "max_keep": 30}),
    ):
        keep, final = brute_force(ious, scores, method=method, **options)
        found = rotiou.nms(rows, scores, method=method, **options, **convention)
        assert found.keep.tolist() == keep
        np.testing.assert_allclose(found.scores, final, rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize("count", [2, 17, SORTED_UP_TO, SORTED_UP_TO + 1, 3000])
def test_scores_are_ordered_to_the_last_bit(rng, count):
    apart = np.arange(count)[:, None] * [3, 0, 0, 0] + [0, 0, 1, 1]
    for scores in (
        0.7 + rng.integers(0, 40, count) * 2.0**-53,
        -0.7 + rng.integers(0, 40, count) * 2.0**-53,
        rng.integers(1, 500, count) + rng.integers(0, 3, count) * 2.0**-44,
        rng.choice([0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308], count),
    ):
        assert np.array_equal(rotiou.nms(apart, scores, format="xywh").keep, np.argsort(-scores, kind="stable"))


def test_a_pair_exactly_at_the_threshold_is_not_suppressed():
    for angle in range(0, 180, 7):
        rows = [[0.1, 0.7, 0.3, 0.1, angle], [0.1, 0.7, 0.1, 0.1, angle]]
        assert rotiou.nms(rows, [2, 1], 1 / 3, **DEG).keep.tolist() == [0, 1]
        assert rotiou.nms(rows, [2, 1], 1 / 3 - 1e-8, **DEG).keep.tolist() == [0]


@pytest.mark.parametrize(
    ("labels", "keep"),
    [
        ([1, "1", 1], [0, 1]),
        (np.array([0.0, 2.0, 2.0], np.float32), [0, 1]),
        ([10**30, 10**30 + 1, 0], [0, 1, 2]),
        (np.array([2**64 - 1, 0, 0], np.uint64), [0, 1]),
    ],
)
def test_labels_are_compared_as_they_are(labels, keep):
    assert rotiou.nms([[0, 0, 1, 1]] * 3, [3, 2, 1], labels=labels, format="xyxy").keep.tolist() == keep


def test_soft_scores_follow_the_formulas():
    rows, scores = [[0, 0, 4, 1], [0, 0, 3, 1]], [0.9, 0.8]
    assert_close(rotiou.nms(rows, scores, method="linear", format="xyxy").scores, [0.9, 0.8 * 0.25])
    assert_close(rotiou.nms(rows, scores, method="gaussian", format="xyxy").scores, [0.9, 0.8 * np.exp(-1.125)])


@pytest.mark.parametrize("format", ["opencv", "quad", "polygon"])
@pytest.mark.parametrize("metric", ["iou", "ios"])
def test_groups_are_those_of_the_plain_loop(rng, format, metric):
    rows, scores, labels = boxes(rng, 400, 500), rng.random(400), rng.integers(0, 2, 400)
    rows[::3, 2:4] /= 10
    rows = rotiou.convert(rows, format, **DEG)
    drops = (rotiou.matrix(rows, metric=metric, format=format) > 0.3) & (labels == labels[:, None])
    waiting, expected = [at for at in np.argsort(-scores).tolist() if scores[at] >= 0.1], []
    while waiting and len(expected) < 100:
        expected.append([at for at in waiting if drops[waiting[0], at]])
        waiting = [at for at in waiting if at not in expected[-1]]
    options = {"labels": labels, "min_score": 0.1, "max_keep": 100, "metric": metric, "format": format}
    for merge in "union", "average":
        found = rotiou.nms(rows, scores, 0.3, merge=merge, **options)
        assert (found.groups, len(found.boxes)) == (expected, len(expected))
        assert found.keep.tolist() == rotiou.nms(rows, scores, 0.3, **options).keep.tolist() == [g[0] for g in expected]
        alone = [at for at, group in enumerate(expected) if len(group) == 1]
        assert found.boxes[alone].tolist() == rows[found.keep[alone]].tolist()


@pytest.mark.parametrize("convention", [*CONVENTIONS, POLYGON, GEOJSON], ids=name_of)
def test_a_union_holds_its_group_and_little_else(rng, convention):
    rows = rotiou.convert(boxes(rng, 120, 400), convention, fit=True, **DEG)
    found = rotiou.nms(rows, rng.random(120), 0.2, merge="union", **convention)
    shapes, unions = (
        [covered(one) for one in rotiou.convert(side, "geojson", **convention)] for side in (rows, found.boxes)
    )
    assert max(map(len, found.groups)) > 3
    for union, group in zip(unions, found.groups, strict=True):
        exact = shapely.union_all([shapes[at] for at in group])
        assert exact.difference(union).area < 1e-9 * exact.area
        bound = {0: shapely.Polygon(exact.exterior), 4: exact.envelope}.get(rotiou.FORMATS[convention["format"]].width)
        assert union.area <= (bound or shapely.oriented_envelope(exact)).area * (1 + 1e-9)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 9, 33])
def test_groups_of_any_size_unite_exactly(size):
    strips = np.arange(size)[:, None] * [0, 1, 0, 1] + [0, 0, 10, 2]
    rows = np.vstack([[[0, 0, 9, 100]], strips[1:], [[200, 0, 210, 10], [201, 0, 211, 10]]])
    polygons, scores = rotiou.convert(rows, "polygon", format="xyxy"), -np.arange(len(rows))
    found = rotiou.nms(polygons, scores, metric="ios", merge="union", **POLYGON)
    assert [shapely.Polygon(np.reshape(one, (-1, 2))).area for one in found.boxes.tolist()] == [900 + size, 110]


def test_a_speck_at_the_limit_of_rounding_is_united():
    polygons = [[-1, -1, 1, -1, 1, 1, -1, 1], [0, 0, 1e-15, 0, 0, 1e-15]]
    found = rotiou.nms(polygons, [2, 1], 0, metric="ios", merge="union", **POLYGON)
    assert found.groups == [[0, 1]]
    assert_close(rotiou.iou(found.boxes, polygons[:1], **POLYGON), [1])


def test_a_union_is_charged_for_the_crossings_that_it_meets(rng):
    turns = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    centres = np.repeat(rng.uniform(0, 1e5, (20, 1, 2)), 100, axis=0) + rng.normal(0, 2, (2000, 1, 2))
    with rotiou.Budget(work=200_000_000):
        rings = centres + 40 * np.column_stack((np.cos(turns), np.sin(turns)))
        assert len(rotiou.nms(rings, rng.random(2000), merge="union", **POLYGON).keep) == 20
    teeth = [[x + dx, y] for x in range(0, 800, 2) for dx, y in ((0, 1), (0, 800), (1, 800), (1, 1))]
    comb = np.array([*teeth, [799, 0], [0, 0]])
    with pytest.raises(rotiou.InputError, match="too intricate to unite") as refusal:
        rotiou.nms([comb, comb[:, ::-1]], [1, 2], 0, merge="union", **POLYGON)
    assert refusal.value.loc == ("boxes", 1)


@pytest.mark.parametrize("method", ["hard", "gaussian"])
@pytest.mark.parametrize("convention", [DEG, QUAD, POLYGON], ids=name_of)
def test_boxes_that_outgrow_the_cache_are_kept_as_their_labels_are_one_by_one(rng, convention, method):
    count, nms = FAR_FROM_CACHE + 37, partial(rotiou.nms, method=method, min_score=0.1, **convention)
    rows = boxes(rng, count // 10, 8000)[rng.integers(count // 10, size=count)] + rng.normal(0, 2, (count, 5))
    rows, scores, labels = rotiou.convert(rows, convention, **DEG), rng.random(count), rng.integers(2, size=count)
    wanted = []
    for own in np.flatnonzero(labels == 0), np.flatnonzero(labels == 1):
        keep, final = nms([rows[at] for at in own], scores[own])
        wanted += zip(own[keep].tolist(), final.tolist(), strict=True)
    assert len(wanted) < count / 2
    assert list(zip(*nms(rows, scores, labels=labels), strict=True)) == sorted(wanted, key=lambda one: -one[1])


def test_a_member_of_a_union_that_rounds_to_nothing_adds_nothing():
    large, speck = [-1e9, -1e9, 1, -1e9, 1, 1, -1e9, 1], [0, 0, 1e-12, 0, 1e-12, 1e-12, 0, 1e-12]
    for members in [large, speck], [large, speck, speck, speck]:
        found = rotiou.nms(members, range(len(members), 0, -1), metric="ios", merge="union", **POLYGON)
        assert found.groups == [list(range(len(members)))]
        assert rotiou.iou(found.boxes, [large], **POLYGON).tolist() == [1]


def test_two_halves_of_a_ship_unite_to_the_ship():
    ship = np.array([[500.0, 300, 200, 40, 210]])
    halves = np.vstack([moved(ship, -40, 0), moved(ship, 40, 0)]) * [1, 1, 0.6, 1, 1]
    assert_close(rotiou.nms(halves, [1, 1], 0.3, metric="ios", merge="union", **DEG).boxes, [[500, 300, 200, 40, -150]])


def test_an_average_is_weighted_by_score():
    rows = [[0, 0, 10, 10], [2, 0, 12, 10], [50, 0, 60, 10], [52, 0, 62, 10]]
    found = rotiou.nms(rows, [0.2, 0.6, 0, 0], merge="average", format="xyxy")
    assert_close(found.boxes, [[1.5, 0, 11.5, 10], [51, 0, 61, 10]])
    assert rotiou.nms([], [], merge="average", format="polygon").boxes.tolist() == []


def tiled(outlines, size=1024, overlap=200):
    """What a flawless detector sees on each tile: the part of each object that is on it, and which object that is."""
    ends = shapely.total_bounds(outlines)[2:]
    starts = [np.arange(0, max(end - overlap, 1), size - overlap) for end in ends]
    tiles = [shapely.box(x, y, x + size, y + size) for x, y in product(*starts)]
    parts = shapely.intersection(outlines, np.array(tiles)[:, None])
    return parts[shapely.area(parts) > 0], np.nonzero(shapely.area(parts) > 0)[1]


@pytest.mark.parametrize("format", ["geojson", "quad", "opencv"])
def test_ios_gives_back_each_object_of_the_dota_tiles_once(samples, format):
    objects = left_by_iou = 0
    for path in sorted((samples / "dota").iterdir()):
        lines = [line.split() for line in path.read_text().splitlines() if len(line.split()) >= 9]
        quads, classes = np.array([line[:8] for line in lines], float), np.array([line[8] for line in lines])
        outlines = shapely.polygons(quads.reshape(-1, 4, 2))
        # Two labels in the sample are lines, which no tile shows.
        quads, classes, outlines = (column[shapely.area(outlines) > 0] for column in (quads, classes, outlines))
        parts, owners = tiled(outlines)
        rows, scores = (
            rotiou.convert(parts, format, fit=True, **GEOJSON),
            shapely.area(parts) / shapely.area(outlines)[owners],
        )
        found = rotiou.nms(rows, scores, 0.5, labels=classes[owners], metric="ios", merge="union", format=format)
        assert sorted(owners[found.keep]) == list(range(len(quads)))
        assert rotiou.iof(quads[owners[found.keep]], found.boxes, format="quad", b_convention=format).min() > 0.8
        objects += len(quads)
        left_by_iou += len(rotiou.nms(rows, scores, 0.5, labels=classes[owners], format=format).keep)
    print(f"\n{objects} objects; IoU leaves {left_by_iou}")
    assert left_by_iou > objects


@pytest.mark.parametrize("metric", ["iou", "ios"])
@pytest.mark.parametrize("scoring", ["random", "tied", "rising"])
def test_the_walk_by_place_keeps_what_the_walk_by_score_does(rng, metric, scoring):
    rows = np.repeat(boxes(rng, 1000, 1500), 5, axis=0) + rng.normal(0, 3, (5000, 5))
    rows[::50, 2:4] = 0
    scores = {"random": rng.normal(size=5000), "tied": rng.integers(0, 3, 5000), "rising": rows[:, 0]}[scoring]
    for threshold, labels in product((0, 0.2, 0.7, 1), (None, rng.integers(0, 3, 5000))):
        options = {"labels": labels, "metric": metric, "min_score": 0.5 if threshold == 0.2 else None, **DEG}
        by_place, by_score = (rotiou.nms(rows, scores, threshold, max_keep=most, **options) for most in (None, 4999))
        assert by_place.keep[:4999].tolist() == by_score.keep.tolist()


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_rows_of_any_format_are_read_in_the_order_of_their_places(rng, convention):
    rows, scores = written(rng.permutation(detections(rng)), convention), rng.random(400)
    if "image_size" in convention:
        convention = convention | {"image_size": convention["image_size"] * rng.uniform(0.99, 1.01, (400, 2))}
    assert (
        rotiou.nms(rows, scores, **convention).keep.tolist()
        == brute_force(rotiou.matrix(rows, **convention), scores)[0]
    )
    for field, value in product(range(rows.shape[1]), (math.nan, math.inf, -1e308)):
        if field != 4 or value != -1e308:
            faulty = rows.copy()
            faulty[[231, 300], field] = value
            with pytest.raises(rotiou.InputError) as refusal:
                rotiou.nms(faulty, scores, **convention)
            assert refusal.value.loc == ("boxes", 231)


@pytest.mark.parametrize("sampled", [[0, 0, 5, 5, 0], [0, 0, 0, 0, 0], [1e12, 1e12, 1e9, 1e9, 0]])
def test_a_sample_that_is_unlike_the_rest_does_not_spoil_the_order(rng, sampled):
    rows, scores = boxes(rng, 20_000, 20_000), rng.random(20_000)
    rows[:: len(rows) // 128 | 1] = sampled
    with rotiou.Budget(work=40 * len(rows)):
        assert len(rotiou.nms(rows, scores, **DEG).keep) > 19_000


def test_a_long_climb_is_walked_once():
    rows = np.arange(100_000)[:, None] * [2.0, 0, 0, 0] + [0, 0, 10, 10]
    with rotiou.Budget(work=200 * len(rows)):
        assert rotiou.nms(rows, np.arange(len(rows)), format="xywh").keep.tolist() == list(range(99_999, -1, -2))
