"""Attributes, text and headings: compared on matches, and voted on."""

from collections import Counter
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest

import rotiou
from tests.engine.simulation import annotations_by, careful_project, one_image, with_attributes
from tests.engine.writing import DEG, QUAD, name_of, written

BOX = [0, 0, 40, 10, 0]


@cache
def edits(one, other):
    if not (one and other):
        return len(one + other)
    return min(edits(one[1:], other) + 1, edits(one, other[1:]) + 1, edits(one[1:], other[1:]) + (one[0] != other[0]))


def alpha(units):
    """From Krippendorff's definition, pair by pair."""
    values = [value for unit in units for value in unit]
    observed = sum(sum(a != b for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units) / len(values)
    return 1 - observed / np.mean([a != b for a, b in permutations(values, 2)])


def test_the_figures_equal_their_definitions(rng):
    project = with_attributes(rng, careful_project(rng, images=6))
    report = rotiou.agreement(project, text_attributes=["name"], **DEG)
    assert report.f1 == 1
    objects = [unit for image in project for unit in zip(*(a["attributes"] for a in image["annotations"]), strict=True)]
    names, states = ([[one[key] for one in unit] for unit in objects] for key in ("name", "state"))
    for score, units in zip(report.attributes, (names, states), strict=True):
        pairs = [pair for unit in units for pair in combinations(unit, 2) if pair != (None, None)]
        assert (score.compared, score.agreement) == (len(pairs), pytest.approx(np.mean([a == b for a, b in pairs])))
    similar = [1 - edits(a, b) / max(len(a), len(b)) for unit in names for a, b in combinations(unit, 2)]
    assert [(one.name, one.alpha, one.similarity) for one in report.attributes] == [
        ("name", None, pytest.approx(np.mean(similar))),
        ("state", pytest.approx(alpha([unit for unit in states if any(unit)])), None),
    ]


def entered(*values, name="state"):
    return one_image(
        **{who: {"boxes": [BOX], "attributes": [{name: v}]} for who, v in zip("ABCDE", values, strict=False)}
    )


def blamed(project, **options):
    return Counter((one.type, one.labeler) for one in rotiou.agreement(project, **options, **DEG).conflicts)


@pytest.mark.parametrize(
    ("values", "gold", "whom"),
    [("xx", None, []), ("xy", None, [None]), ("xxy", None, "C"), ("xxyy", None, [None]), ("xyz", None, [None]),
     ("xxyz", None, "CD"), ("xxyyz", None, ["E", None]), ("xyy", "A", "BC")],
)  # fmt: skip
def test_the_odd_one_out_is_blamed_and_a_tie_blames_nobody(values, gold, whom):
    assert blamed(entered(*values), gold=gold) == Counter(("mismatching_attribute", name) for name in whom)


def test_a_conflict_shows_what_each_entered():
    (conflict,) = rotiou.agreement(entered("moored", "moving", "moored"), **DEG).conflicts
    assert (conflict.labeler, conflict.attribute) == ("B", "state")
    assert dict(zip(conflict.labelers, conflict.values, strict=True)) == {"A": "moored", "B": "moving", "C": "moored"}


@pytest.mark.parametrize("pair", [(True, "true"), (3, "3"), (3.0, 3), ("caf\u00e9", "cafe\u0301 "), (np.int64(1), 1)])
def test_one_value_as_two_tools_store_it(pair):
    assert rotiou.agreement(entered(*pair), **DEG).attributes[0].agreement == 1


def test_true_is_not_one():
    assert rotiou.agreement(entered(True, 1), **DEG).attributes[0].agreement == 0


def test_a_labeler_whose_tool_has_no_attributes_is_not_blamed(rng):
    project = with_attributes(rng, careful_project(rng, "ABC", images=3))
    for one in annotations_by(project, "C"):
        del one["attributes"]
    report = rotiou.agreement(project, **DEG)
    assert (report.attributes[0].compared, report.labelers[2].conflicts) == (3 * 8, {})
    assert "'name' is not compared for 'C'" in report.warnings[0]


def test_attributes_are_voted_on():
    def voted(*values, **options):
        (one,) = rotiou.consensus(entered(*values), **options, **DEG).images[0].objects
        return one.attributes, one.review

    assert voted("b", "a", "b") == ({"state": "b"}, False)
    assert voted("b", "a") == ({"state": "a"}, True)
    assert voted(7, None, None) == ({"state": 7}, False)
    assert voted("b", "a", "a", gold="A") == ({"state": "b"}, False)


@pytest.mark.parametrize("convention", [DEG, QUAD, {"format": "detectron2"}], ids=name_of)
@pytest.mark.parametrize(
    ("angles", "whom"),
    [((0, 14), []), ((359, 1), []), ((0, 15), []), ((0, 180), [None]), ((5, 185, -2), "B"), ((-10, 0, 10), [None])],
)
def test_matched_boxes_that_face_apart(convention, angles, whom):
    project = one_image(**{k: written([[0, 0, 30, 20, a]], convention) for k, a in zip("ABC", angles, strict=False)})
    report = rotiou.agreement(project, max_turn=15, **convention)
    assert (report.f1, [one.labeler for one in report.conflicts]) == (1, list(whom))
    for one in report.conflicts:
        assert one.type == "mismatching_heading"
        assert one.values == pytest.approx([angles["ABC".index(name)] % 360 for name in one.labelers])
    assert rotiou.agreement(project, **convention).conflicts == []
