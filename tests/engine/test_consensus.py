import numpy as np
import pytest

import rotiou
from tests.engine.simulation import careful_project, jittered, messy_project, one_image, scene
from tests.engine.writing import CONVENTIONS, DEG, QUAD, ROTATED, UPRIGHT, assert_close, name_of, written
from tests.families import free_quads

BOX, FAR = [0, 0, 10, 10, 0], [99, 0, 10, 10, 0]


def fused(rows, convention, **options):
    """The one object that several labelers, with a box each, drew."""
    project = one_image(**{f"L{at}": [row] for at, row in enumerate(rows)})
    (found,) = rotiou.consensus(project, **options, **convention).images[0].objects
    assert found.votes == len(rows)
    return found.box


@pytest.mark.parametrize("convention", ROTATED, ids=name_of)
@pytest.mark.parametrize(
    "rows",
    [
        [[50, 60, 40, 10, 89], [50, 60, 40, 10, -89]],
        [[50, 60, 10, 40, 359], [50, 60, 10, 40, 1]],
        [[50, 60, 40, 10, 88], [50, 60, 10, 40, 2]],
        [[50, 60, 40, 10, 90], [50, 60, 10, 40, -180], [50, 60, 40, 10, 630]],
    ],
)
def test_wrap_around_and_swapped_sides(rows, convention):
    box = fused(written(rows, convention), convention)
    # A mean of corners draws a turned box in by the cosine of the turn.
    tolerance = 2e-3 if len(box) == 8 else 1e-9
    assert_close(rotiou.iou([box], [[50, 60, 40, 10, 90]], **convention, b_convention=DEG), 1, tolerance)


def test_any_corner_order(rng):
    for quad in free_quads(rng, 20):
        ways = [np.roll(quad.reshape(4, 2)[::way], start, axis=0).ravel() for way in (1, -1) for start in range(4)]
        assert_close(rotiou.iou([fused(ways, QUAD)], [quad], **QUAD), 1)


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_one_wild_box_moves_nothing_far(rng, convention):
    for truth in scene(rng, 10):
        wild = truth * [1, 1, 1.3, 1.2, 1] + [2, -2, 0, 0, 6]
        rows = written([*jittered(rng, np.array([truth, truth]), 0.05), wild], convention)
        assert rotiou.iou([fused(rows, convention)], written(truth, convention), **convention) > 0.97


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_the_fused_box_beats_the_labelers_in_every_format(rng, convention):
    project, truths, own = [], [], []
    for index in range(10):
        size = {"image_size": rng.integers(500, 2000, 2).tolist()} if "image_size" in convention else {}
        truth, fields = scene(rng, 6), {**convention, **size}
        truth[:, 4] *= convention not in UPRIGHT
        drawn = [written(jittered(rng, truth, 1.5), fields) for _ in range(5)]
        project.append({"id": -index, **size, "annotations": [{"labeler": k, "boxes": b} for k, b in enumerate(drawn)]})
        truths.append((written(truth, fields), fields))
        own += [rotiou.iou(rows, truths[-1][0], **fields).mean() for rows in drawn]
    images = rotiou.consensus(project, **convention).images
    matchings = [
        rotiou.match(truth, [one.box for one in image.objects], **fields)
        for image, (truth, fields) in zip(images, truths, strict=True)
    ]
    assert all(one.f1 == 1 for one in matchings)
    assert np.mean([one.mean_iou for one in matchings]) > np.mean(own) + 0.03


@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
@pytest.mark.parametrize("scale", [1e-280, 1e280])
def test_scale_changes_nothing(rng, convention, scale):
    rows = jittered(rng, np.repeat(scene(rng, 1), 3, axis=0))
    lengths = np.array([scale] * 4 + [1] if convention is DEG else [scale] * 8)
    rows = written(rows, convention)
    assert_close(fused(rows * lengths, convention) / lengths, fused(rows, convention))


def test_votes_labels_and_review():
    def drew(*labels):
        return {"boxes": [[30 * at, 0, 10, 10, 0] for at in range(len(labels))], "labels": list(labels)}

    project = one_image(A=drew(0, "x", "x", "x", "x"), B=drew(0, "x", "x", "x"), C=drew(0, "y", "x"), D=drew(1, "y"))
    (image,) = rotiou.consensus(project, **DEG).images
    assert sorted((one.box[0], one.label, one.votes, one.review) for one in image.objects) == [
        (0, 0, 4, False), (30, "x", 4, True), (60, "x", 3, False), (90, "x", 2, True),
    ]  # fmt: skip
    assert [(one.box[0], one.review) for one in image.rejected] == [(120, True)]
    for min_votes, kept in (1, 5), (3, 3), (10**30, 0):
        (image,) = rotiou.consensus(project, min_votes=min_votes, **DEG).images
        assert (len(image.objects), len(image.rejected)) == (kept, 5 - kept)


def test_a_labeler_who_flags_an_object_abstains():
    project = one_image(A={"boxes": [BOX], "ignore": [True], "ids": ["hard"]}, B=[BOX, FAR], C=[])
    (image,) = rotiou.consensus(project, **DEG).images
    assert ([one.box for one in image.objects], [one.box for one in image.rejected]) == ([BOX], [FAR])
    assert [(one.labeler, one.id) for one in image.ignored] == [("A", "hard")]


@pytest.mark.parametrize("on_grid", [False, True])
def test_every_box_is_returned_once_and_no_labeler_votes_twice(rng, on_grid):
    project = messy_project(rng, on_grid, images=100)
    for given, image in zip(project, rotiou.consensus(project, **DEG).images, strict=True):
        objects = image.objects + image.rejected
        members = [member for one in objects for member in one.members] + image.ignored
        assert image.id == given["id"]
        assert sorted(one.id for one in members) == [id for one in given["annotations"] for id in one["ids"]]
        assert all(one.votes == len(one.members) == len({member.labeler for member in one.members}) for one in objects)
        assert rotiou.find_faults([one.box for one in objects], **DEG) == []


def test_fused_concave_quads_are_valid(rng):
    project = [
        {"id": index, "annotations": [{"labeler": k, "boxes": free_quads(rng, 1, 0.5)} for k in range(3)]}
        for index in range(2000)
    ]
    images = rotiou.consensus(project, 0.05, **QUAD).images
    assert rotiou.find_faults([one.box for image in images for one in image.objects], **QUAD) == []


def test_min_votes_is_checked(rng):
    with pytest.raises(rotiou.InputError, match="min_votes: Expected a whole number of at least 1"):
        rotiou.consensus(careful_project(rng, images=1), min_votes=0, **DEG)


def test_gold_wins_on_its_own_images():
    tug, ship = (
        {"boxes": [[1, 0, 10, 10, 0], [0, 50, 9, 9, 0]], "labels": ["tug"] * 2},
        {"boxes": [BOX, FAR], "labels": ["ship"] * 2},
    )
    project = [*one_image(A=tug, B=tug, G=ship), {**one_image(A=tug, B=tug)[0], "id": "other"}]
    golden, other = rotiou.consensus(project, gold="G", **DEG).images
    assert [(one.box, one.label, one.votes, one.review) for one in golden.objects] == [
        (BOX, "ship", 3, False),
        (FAR, "ship", 1, False),
    ]
    assert [one.votes for one in golden.rejected] == [2]
    assert [one.label for one in other.objects] == ["tug", "tug"]


def test_a_near_miss_is_one_object_to_review():
    off = [4, 0, 10, 10, 0]
    (alone,) = rotiou.consensus(one_image(A=[BOX], B=[off]), **DEG).images[0].objects
    assert (alone.box, alone.votes, alone.review) == ([2, 0, 10, 10, 0], 2, True)
    (outvoted,) = rotiou.consensus(one_image(A=[BOX], B=[off], C=[BOX]), **DEG).images[0].objects
    assert (outvoted.box, outvoted.votes, outvoted.review) == (BOX, 3, False)


def test_at_threshold_0_each_parked_car_keeps_its_place():
    cars = [[9.5 * at, 0, 10, 20, 0] for at in range(8)]
    (image,) = rotiou.consensus(one_image(A=cars[:-1], B=cars[1:]), 0, **DEG).images
    assert sorted(one.box for one in image.objects) == cars


@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
def test_the_majoritys_heading_wins(rng, convention):
    for truth in scene(rng, 30):
        rows = jittered(rng, np.array([truth] * 3), 0.5) + np.outer(rng.permutation([0, 0, 180]), [0, 0, 0, 0, 1])
        corners = rotiou.convert([fused(written(rows, convention), convention)], QUAD, **convention)[0]
        angle = np.degrees(np.arctan2(corners[3] - corners[1], corners[2] - corners[0]))
        assert abs((angle - truth[4] + 180) % 360 - 180) < 5


def test_a_class_that_an_option_names_and_no_box_has_is_warned_of():
    project = one_image(A={"boxes": [BOX], "labels": ["vessel"]})
    rules = {"label_map": {"vessel": "ship"}, "label_thresholds": {"ship": 0.3}}
    assert rotiou.consensus(project, **rules, **DEG).warnings == []
    assert rotiou.consensus(project, label_map={"vesel": "ship"}, label_thresholds={"ship": 0.3}, **DEG).warnings == [
        "label_map names classes that no box has: 'vesel'.",
        "label_thresholds names classes that no box has: 'ship'.",
    ]
