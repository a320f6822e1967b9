"""Mistakes planted in simulated labelers are found, and nobody else is blamed."""

from collections import Counter
from statistics import mode

import numpy as np
import pytest

import rotiou
from tests.engine.simulation import annotations_by, careful_project, messy_project, one_image
from tests.engine.writing import DEG, QUAD, name_of, written
from tests.families import moved

with_and_without_gold = pytest.mark.parametrize("gold", [None, "A"])
BOX = [0, 0, 10, 10, 0]


def plant(kind, one):
    """Spoil an annotation's last box, or add one. Returns the id that the conflict should name."""
    rows, labels, last = one["boxes"], one["labels"], len(one["boxes"]) - 1
    if kind == "missing_annotation":
        one.update(boxes=rows[:-1], labels=labels[:-1])
        return None
    if kind == "mismatching_label":
        labels[-1] = (labels[-1] + 1) % 3
        return last
    if kind == "near_miss":
        rows[-1:] = moved(rows[-1:], 0.43 * rows[-1, 2], 0)
        return last
    added = moved(rows[-1:], (0.2 if kind == "duplicate" else 100) * rows[-1, 2], 0)
    one.update(boxes=np.vstack((rows, added)), labels=np.append(labels, labels[-1]))
    return last + 1


@with_and_without_gold
def test_exactly_the_planted_conflicts_are_listed(rng, gold):
    project, planted = careful_project(rng, images=60), []
    kinds = "missing_annotation", "extra_annotation", "mismatching_label", "near_miss", "duplicate"
    for image, kind in zip(project, kinds * 10, strict=False):
        one = image["annotations"][rng.integers(1, 4)]
        planted.append((image["id"], kind, one["labeler"], plant(kind, one)))
    report = rotiou.agreement(project, gold=gold, **DEG)
    assert sorted((one.image, one.type, one.labeler, one.box_ids[0]) for one in report.conflicts) == planted
    assert {image.id for image in report.images[-10:]} == set(range(50, 60))


@with_and_without_gold
def test_conflicts_name_real_boxes_and_their_iou(rng, gold):
    project = messy_project(rng, images=150)
    known = {
        (image["id"], one["labeler"], id): box
        for image in project
        for one in image["annotations"]
        for id, *box in zip(one["ids"], one["boxes"], one["labels"], one["ignore"], strict=True)
    }
    conflicts = rotiou.agreement(project, gold=gold, **DEG).conflicts
    assert len({one.type for one in conflicts}) == 5
    for one in conflicts:
        assert one.labeler in (None, one.labelers[0])
        assert (one.box_ids[0] is None) == (one.type == "missing_annotation")
        assert gold is None or one.labeler != gold or one.type == "duplicate"
        parties = [party for party in zip(one.labelers, one.box_ids, one.labels, strict=True) if party[1]]
        rows, labels, flags = zip(*(known[one.image, name, id] for name, id, _ in parties), strict=True)
        assert list(labels) == [label for *_, label in parties]
        assert not any(flags)
        assert len(set(one.labelers)) == (1 if one.type == "duplicate" else len(one.labelers))
        if one.type in ("missing_annotation", "extra_annotation"):
            assert one.iou == 0
        else:
            assert np.abs(rotiou.matrix(rows[:1], rows[1:], **DEG) - one.iou).min() < 1e-9, one
            assert one.iou < 0.5 if one.type == "near_miss" else one.iou >= 0.25, one


def conflicts(project, **options):
    return sorted((one.type, one.labeler or "") for one in rotiou.agreement(project, **options, **DEG).conflicts)


def test_half_of_the_viewers_make_an_object_real():
    missing = "missing_annotation"
    assert conflicts(one_image(A=[BOX], B=[])) == [(missing, "B")]
    assert conflicts(one_image(A=[BOX], B=[], C=[])) == [("extra_annotation", "A")]
    assert conflicts(one_image(A=[BOX], B=[BOX], C=[], D=[])) == [(missing, "C"), (missing, "D")]
    assert conflicts(one_image(A=[BOX], B=[], C=[]), gold="A") == [(missing, "B"), (missing, "C")]


def test_a_tie_is_one_conflict_that_blames_nobody():
    ship, car = ({"boxes": [BOX], "labels": [label]} for label in (0, "car"))
    assert conflicts(one_image(A=ship, B=car)) == [("mismatching_label", "")]
    assert conflicts(one_image(A=ship, B=car, C=car), gold="A") == [("mismatching_label", name) for name in "BC"]
    assert conflicts(one_image(A=[BOX], B=[[4, 0, 10, 10, 0]])) == [("near_miss", "")]


@with_and_without_gold
def test_a_flagged_box_and_what_lies_on_it_raise_no_conflict(gold):
    flagged = {"boxes": [BOX], "ignore": [True]}
    for other in [BOX], [], flagged:
        assert conflicts(one_image(A=flagged, B=other), gold=gold) == []
        assert conflicts(one_image(A=other, B=flagged), gold=gold) == []


@with_and_without_gold
@pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)
@pytest.mark.parametrize(
    ("scale", "shift", "figure", "value", "tendency"),
    [
        (1.12, [0, 0, 0], "size", 1.12, "larger"),
        (0.9, [0, 0, 0], "size", 0.9, "smaller"),
        (1, [0, 0, 7], "angle", 7, "clockwise"),
        (1, [0, 0, -7], "angle", -7, "counter_clockwise"),
        (1, [4, 0, 0], "x", 4, "right"),
        (1, [0, -4, 0], "y", -4, "up"),
    ],
)
def test_a_planted_bias_is_measured(rng, gold, convention, scale, shift, figure, value, tendency):
    project = careful_project(rng, "ABC")
    for one in annotations_by(project, "C"):
        rows = one["boxes"] * [1, 1, scale, scale, 1] + [*shift[:2], 0, 0, shift[2]]
        one["boxes"] = rows[:, [0, 1, 3, 2, 4]] + [0, 0, 0, 0, 90]
    for one in (one for image in project for one in image["annotations"]):
        one["boxes"] = written(one["boxes"], convention)
    *others, biased = rotiou.agreement(project, gold=gold, **convention).labelers
    assert getattr(biased.bias, figure) == pytest.approx(value, abs=0.01 if figure == "size" else 0.35)
    assert biased.bias.tendencies == [tendency]
    assert not any(one.bias and one.bias.tendencies for one in others)


@with_and_without_gold
@pytest.mark.parametrize("name", ["opencv", "mmrotate", "cvat", "label_studio"])
@pytest.mark.parametrize(
    ("mistake", "sign", "unit"), [("angle_sign", -1, 0), ("angle_unit", 1, 1), ("angle_sign_and_unit", -1, 1)]
)
def test_an_export_mistake_is_noticed(rng, gold, name, mistake, sign, unit):
    project, convention = careful_project(rng, "ABC"), {"format": name, "image_size": (1200, 900)}
    for one in (one for image in project for one in image["annotations"]):
        one["boxes"] = written(one["boxes"], convention)
    for one in annotations_by(project, "C"):
        one["boxes"][:, 4] *= sign * (180 / np.pi if name == "mmrotate" else np.pi / 180) ** unit
    report = rotiou.agreement(project, gold=gold, **convention)
    assert [one.export_mistake for one in report.labelers] == [None, None, mistake]
    assert "'C' would agree far better" in report.warnings[0]


def test_careless_angles_are_no_export_mistake(rng):
    for _ in range(20):
        project = careful_project(rng, "ABC", images=5)
        for one in annotations_by(project, "C"):
            one["boxes"][:, 4] += rng.normal(0, 30, len(one["boxes"]))
        assert not any(one.export_mistake for one in rotiou.agreement(project, **DEG).labelers)


@with_and_without_gold
def test_each_labeler_gets_their_own_conflicts_and_confusions(rng, gold):
    report = rotiou.agreement(messy_project(rng, images=100), gold=gold, **DEG)
    for labeler in report.labelers:
        own = [one for one in report.conflicts if one.labeler == labeler.labeler]
        assert labeler.conflicts == Counter(one.type for one in own)
        assert list(labeler.conflicts.values()) == sorted(labeler.conflicts.values(), reverse=True)
        wrong = [one.labels for one in own if one.type == "mismatching_label"]
        mixups = Counter((mode(labels[1:]), labels[0]) for labels in wrong)
        assert [one.count for one in labeler.confusions] == [count for _, count in mixups.most_common(5)]
        assert all(mixups[one.label, one.drawn_as] == one.count for one in labeler.confusions)


def test_a_steady_hand_on_small_objects(rng):
    project = careful_project(rng, "AB")
    for one in (one for image in project for one in image["annotations"]):
        buoys = (
            np.arange(8)[:, None] * [50, 0, 0, 0, 0]
            + [0, -500, 8, 8, 0]
            + rng.uniform(-1.5, 1.5, (8, 5)) * [1, 1, 0, 0, 0]
        )
        one.update(boxes=np.vstack((one["boxes"], buoys)), labels=["ship"] * 8 + ["buoy"] * 8)
    small, large = rotiou.agreement(project, **DEG).sizes
    assert (small.max_size, small.f1 < 0.9, large.f1) == (16, True, 1)
    assert rotiou.agreement(project, tolerance=4.25, **DEG).f1 == 1
    assert rotiou.agreement(project, label_thresholds={"buoy": 0.2}, **DEG).f1 == 1


def test_shapes_within_the_tolerance_match_without_overlap():
    dots = one_image(A=[[0, 0, 1, 1, 0]], B=[[3, 0, 1, 1, 0]])
    assert [rotiou.agreement(dots, tolerance=pixels, **DEG).matches for pixels in (2.9, 3)] == [0, 1]
    assert rotiou.consensus(dots, tolerance=3, **DEG).images[0].objects[0].box == [1.5, 0, 1, 1, 0]
