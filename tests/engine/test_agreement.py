"""The figures of the report, and what it refuses."""

import json
from collections import Counter
from dataclasses import asdict, astuple

import numpy as np
import pytest

import rotiou
from tests.engine import reference
from tests.engine.simulation import careful_project, messy_project, one_image
from tests.engine.writing import CONVENTIONS, DEG, name_of, written

BOX, FAR = [0, 0, 10, 10, 0], [99, 0, 10, 10, 0]


def assert_figures(score, outcomes):
    assert (score.f1, score.mean_iou, score.matches, score.boxes) == pytest.approx(reference.figures(outcomes))


@pytest.mark.parametrize("gold", [None, "A"])
@pytest.mark.parametrize(
    ("threshold", "rules"),
    [(0, {}), (0.3, {}), (0.5, {}), (0.7, {}), (0.6, {"label_thresholds": {0: 0.2, 1: 0.8}}), (0.8, {"tolerance": 6})],
)
def test_every_table_equals_exhaustive_search(rng, threshold, rules, gold):
    for _ in range(6):
        project = messy_project(rng)
        report = rotiou.agreement(project, threshold, gold=gold, **rules, **DEG)
        everything = reference.outcomes(project, threshold, gold, **rules)
        compared = reference.comparisons(project, gold)
        annotations = [one for image in project for one in image["annotations"]]
        assert_figures(report, everything)

        assert [row.threshold for row in report.thresholds] == pytest.approx(np.linspace(0.5, 0.95, 10))
        for row in report.thresholds[:7:2]:
            anew = reference.outcomes(project, row.threshold, gold, tolerance=rules.get("tolerance", 0))
            f1, _, matches, boxes = reference.figures(anew)
            assert (row.f1, row.matches, row.boxes) == pytest.approx((f1, matches, boxes))

        assert [row.labeler for row in report.labelers] == sorted({one["labeler"] for one in annotations})
        for row in report.labelers:
            own = [one for one in everything if one.labeler == row.labeler]
            others = [one for one in everything if one.partner == row.labeler]
            assert_figures(row, own + others)
            shares = [reference.mean(one.iou is not None for one in side) for side in (own, others)]
            assert [row.precision, row.recall] == pytest.approx(shares)
            flags = [one["ignore"] for one in annotations if one["labeler"] == row.labeler]
            assert (row.images, row.drawn) == (len(flags), sum(one.count(False) for one in flags))

        shared = Counter((a["labeler"], b["labeler"]) for _, a, b in compared)
        assert {row.labelers: row.images for row in report.pairs} == shared
        for row in report.pairs:
            assert_figures(row, [one for one in everything if {one.labeler, one.partner} == set(row.labelers)])

        assert [row.label for row in report.labels] == sorted({label for one in annotations for label in one["labels"]})
        for row in report.labels:
            assert_figures(row, [one for one in everything if one.label == row.label])

        cells = Counter({(row.label, cell.label): cell.count for row in report.confusion for cell in row.drawn_as})
        for row in report.confusion:
            cells[row.label, None], cells[None, row.label] = row.missed, row.extra
        assert cells == reference.confusion(everything, gold)

        assert sum(row.boxes for row in report.sizes) == report.boxes
        for row in report.sizes:
            own = [one for one in everything if row.min_size <= one.size < (row.max_size or np.inf)]
            assert (row.f1, row.matches, row.boxes) == pytest.approx(np.delete(reference.figures(own), 1))

        assert {row.id: row.labelers for row in report.images} == {i["id"]: len(i["annotations"]) for i in project}
        for row in report.images:
            assert_figures(row, [one for one in everything if one.image == row.id])
        ranks = [2 if row.f1 is None else row.f1 for row in report.images]
        assert ranks == sorted(ranks)
        assert [one.image for one in report.conflicts] == [
            row.id for row in report.images for _ in range(row.conflicts)
        ]


def test_krippendorffs_example():
    rows = "1 2 3 3 2 1 4 1 2 . . .", "1 2 3 3 2 2 4 1 2 5 . 3", ". 3 3 3 2 3 4 2 2 5 1 .", "1 2 3 3 2 4 4 1 2 5 1 ."
    drawn = {
        name: {
            "boxes": [[20 * at, 0, 10, 10, 0] for at, value in enumerate(row.split()) if value != "."],
            "labels": row.replace(".", "").split(),
        }
        for name, row in zip("ABCD", rows, strict=True)
    }
    assert rotiou.agreement(one_image(**drawn), **DEG).class_alpha == pytest.approx(113 / 152, abs=1e-12)


def test_misses_do_not_lower_alpha():
    both = {"boxes": [BOX, FAR], "labels": [0, 1]}
    assert rotiou.agreement(one_image(A=both, B=both, C=[]), **DEG).class_alpha == 1


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_the_format_changes_no_figure(rng, convention):
    project = careful_project(rng, images=3)
    for one in (one for image in project for one in image["annotations"]):
        one["boxes"][:, 4] = 0
    expected = rotiou.agreement(project, 0.85, **DEG)
    for image in project:
        own = {"image_size": rng.integers(500, 2000, 2).tolist()} if "image_size" in convention and image["id"] else {}
        image.update(own)
        for one in image["annotations"]:
            one["boxes"] = written(one["boxes"], {**convention, **own})
    found = rotiou.agreement(project[::-1], 0.85, **convention)
    assert (found.f1, found.mean_iou) == pytest.approx((expected.f1, expected.mean_iou))
    for one, other in zip(found.labelers, expected.labelers, strict=True):
        assert astuple(one.bias)[:-1] == pytest.approx(astuple(other.bias)[:-1], abs=1e-9)


def null_figures(report):
    tables = report["thresholds"], report["labelers"], report["pairs"], report["labels"], report["images"]
    for row in report, *(row for table in tables for row in table):
        for name in "f1", "f1_interval", "mean_iou", "class_alpha", "precision", "recall", "bias":
            # Where there is no F1, the reason for that covers the rest of the row.
            if row.get(name, 0) is None and (name == "f1" or row["f1"] is not None):
                yield name, row


def test_every_null_figure_has_its_reason(rng):
    seen = set()
    for trial in range(400):
        project = messy_project(rng, images=1 + trial % 2)
        project[0]["annotations"] = project[0]["annotations"][: 1 + trial % 4]
        gold = "A" if trial % 3 == 0 else None
        report = asdict(rotiou.agreement(project, rng.choice([0.1, 0.5, 0.9]), gold=gold, **DEG))
        json.dumps(report, allow_nan=False)
        for name, row in null_figures(report):
            seen.add(name)
            if name == "bias" and row["labeler"] == gold:
                continue
            subject = next((repr(row[key]) for key in ("labeler", "id", "label") if key in row), "")
            reasons = [text for text in report["warnings"] if name in text and (name != "f1" or subject in text)]
            assert reasons or report["f1"] is None, (name, row)
            assert report["warnings"]
    assert len(seen) == 7


def test_the_reason_is_true_where_flags_leave_nothing_to_count():
    project = one_image(A={"boxes": [BOX], "ignore": [True]}, B=[[0, 0, 10, 7, 0]])
    excused = rotiou.agreement(project, **DEG)
    assert excused.f1 is None
    assert "ignore" in excused.warnings[0]
    inside = {"boxes": [BOX, [0, 0, 99, 99, 0]], "ignore": [False, True]}
    report = rotiou.agreement(one_image(A=inside, B=inside | {"boxes": [[1, 0, 10, 10, 0], [0, 0, 99, 99, 0]]}), **DEG)
    assert (report.f1, report.thresholds[-1].f1) == (1, None)
    assert any("thresholds" in text and "0.95" in text for text in report.warnings)


@pytest.mark.parametrize(("inside", "boxes"), [(0.49, 1), (0.5, 0), (1, 0)])
def test_a_box_is_excused_if_half_of_it_lies_in_one_flagged_box(inside, boxes):
    region = {"boxes": [[0, 0, 1000, 1000]], "ignore": [True]}
    word = [[1000 - 100 * inside, 5, 1100 - 100 * inside, 25]]
    assert rotiou.agreement(one_image(A=region, B=word), format="xyxy").boxes == boxes


@pytest.mark.parametrize("project", [[], one_image(), one_image(A=[BOX]), one_image(A=[], B=[])])
def test_nothing_to_compare(project):
    report = rotiou.agreement(project, target=0.9, **DEG)
    assert (report.f1, report.matches, report.boxes, report.conflicts) == (None, 0, 0, [])
    assert len(report.warnings) == 1


def test_a_gold_who_drew_nothing():
    project = [{**one_image(A=[], B=[[0, 0, 4, 2, 30]])[0], "id": index} for index in range(99)]
    report = rotiou.agreement(project, gold="A", **DEG)
    assert (report.f1, [one.type for one in report.conflicts]) == (0, ["extra_annotation"] * 99)


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_absurd_sizes_give_finite_replies(rng, convention):
    values = [0, 5e-324, 1e-310, 1e-200, 1, 1e200, 4e299]
    truth = rng.choice(values, (300, 5))
    truth[::2, 2:4] = truth[::2, 2:3]
    drawn = [written(truth * rng.uniform(0.9, 1, 5) ** [0, 0, 1, 1, 0], convention) for _ in range(3)]
    refused = [fault.loc[1] for rows in drawn for fault in rotiou.find_faults(rows, **convention)]
    drawn = np.delete(drawn, refused, axis=1)
    project = [
        {"id": at, "annotations": [{"labeler": k, "boxes": rows[at : at + 2]} for k, rows in enumerate(drawn)]}
        for at in range(drawn.shape[1])
    ]
    report, fused = rotiou.agreement(project, **convention), rotiou.consensus(project, **convention)
    json.dumps([asdict(report), asdict(fused)], allow_nan=False)
    assert report.matches > 100
    assert rotiou.find_faults([one.box for image in fused.images for one in image.objects], **convention) == []


@pytest.mark.parametrize("kind", [list, tuple, lambda labels: labels.astype(np.float32)])
def test_any_sequence_of_labels_will_do(rng, kind):
    project = careful_project(rng, images=3)
    expected = rotiou.agreement(project, **DEG)
    for one in (one for image in project for one in image["annotations"]):
        one["labels"] = kind(one["labels"])
    assert rotiou.agreement(project, **DEG) == expected


def test_a_sound_project_has_no_warnings(rng):
    assert rotiou.agreement(careful_project(rng), **DEG).warnings == []


def test_verdicts_follow_the_interval(rng):
    project = careful_project(rng, ["gold", "good", "poor", "new"], images=60)
    for image in project:
        image["annotations"][2]["boxes"][:4, 0] += 5000
        del image["annotations"][4 if image["id"] < 2 else 3 :]
    report = rotiou.agreement(project, gold="gold", target=0.8, **DEG)
    assert {one.labeler: one.verdict for one in report.labelers} == {
        "gold": None, "good": "pass", "poor": "fail", "new": "undecided",
    }  # fmt: skip


def second(**fields):
    """A project whose second image has a second annotation with these fields."""
    good = {"labeler": "A", "boxes": [BOX], "labels": np.array([1])}
    return [{"id": 1, "annotations": [good]}, {"id": 2, "annotations": [good, {**good, "labeler": "B", **fields}]}]


@pytest.mark.parametrize("call", [rotiou.agreement, rotiou.consensus])
@pytest.mark.parametrize(
    ("fields", "loc", "words"),
    [
        ({"labeler": "A"}, ("labeler",), "'A' is listed twice for the image 2"),
        ({"labeler": None}, ("labeler",), "string or an integer"),
        ({"boxes": None}, ("boxes",), "list of boxes"),
        ({"boxes": "", "labels": []}, ("boxes",), "list of boxes"),
        ({"boxes": BOX}, ("boxes", 0), "single box"),
        ({"labels": None}, ("labels",), "for all boxes, or for none"),
        ({"labels": [1, 2]}, ("labels",), "each of the 1 boxes, got 2"),
        ({"labels": [1.5]}, ("labels", 0), "string or an integer"),
        ({"labels": np.array([[1]])}, ("labels", 0), "string or an integer"),
        ({"ids": [None]}, ("ids", 0), "string or an integer"),
        ({"ignore": ["no"]}, ("ignore", 0), "true or false"),
        ({"scores": ["high"]}, ("scores", 0), "finite number"),
        ({"scores": np.array([np.inf])}, ("scores", 0), "finite number"),
        ({"attributes": [{"name": ["a"]}]}, ("attributes", 0, "name"), "Expected a string"),
        ({"attributes": {"name": "a"}}, ("attributes",), "one entry for each box"),
        ({"score": 1}, ("score",), "Unknown field"),
    ],
)
def test_a_bad_annotation_is_named(call, fields, loc, words):
    with pytest.raises(rotiou.InputError, match=words) as caught:
        call(second(**fields), **DEG)
    assert caught.value.loc == ("images", 1, "annotations", 1, *loc)


@pytest.mark.parametrize(
    ("images", "options", "loc", "words"),
    [
        (one_image() * 2, DEG, ("images", 1, "id"), "'only' is listed twice"),
        (one_image()[0], DEG, ("images",), "list of images"),
        ("images", DEG, ("images",), "list of images, or a table"),
        (second(), {**DEG, "include": ["conflict"]}, ("include", 0), "one of .*conflicts"),
        (second(), {**DEG, "label_thresholds": {"x": 2}}, ("label_thresholds", "x"), "from 0 to 1"),
        (second(), {**DEG, "label_map": {1: None}}, ("label_map", "1"), "string or an integer"),
        (second(), {**DEG, "tolerance": -1}, ("tolerance",), "from 0"),
        (second(), {**DEG, "text_attributes": "name"}, ("text_attributes",), "list of names"),
        (second(), {**DEG, "gold": "A", "partial_gold": "B"}, ("partial_gold",), "not both"),
        ([{"id": 1}], DEG, ("images", 0, "annotations"), "required"),
        (one_image(), {"format": "yolo"}, ("images", 0, "image_size"), "relative"),
        (second(), {**DEG, "gold": "Z"}, ("gold",), "No annotation is by the labeler 'Z'"),
        (second(), {**DEG, "target": 90}, ("target",), "from 0 to 1"),
    ],
)
def test_a_bad_request_is_named(images, options, loc, words):
    with pytest.raises(rotiou.InputError, match=words) as caught:
        rotiou.agreement(images, **options)
    assert caught.value.loc == loc
