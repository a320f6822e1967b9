"""A project in parts gives the very report and consensus that it gives whole."""

import tempfile
import tracemalloc
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import orjson
import pytest

import rotiou
from rotiou.joining import joined
from rotiou.review import lazy, stores
from tests.engine.simulation import annotations_by, careful_project, messy_project, one_image, with_attributes
from tests.engine.writing import DEG

OPTIONS = {"target": 0.5, "max_turn": 5, "tolerance": 1, "text_attributes": ["name"]}
BOX = [10, 10, 8, 4, 0]


def in_parts(project, *cuts):
    spans = pairwise((0, *cuts, len(project)))
    return rotiou.Parts.of([partial(list, project[start:stop]) for start, stop in spans], **DEG)


def uneven_project(rng, on_grid):
    """Some labelers, classes, attributes, scores and ids occur in only a few images."""
    project = with_attributes(rng, messy_project(rng, on_grid, images=40))
    for at, image in enumerate(project):
        for one in image["annotations"]:
            count = len(one["boxes"])
            if at > 30:
                one["labels"] = [f"late {label}" for label in one["labels"]]
                one["labeler"] = 7 if one["labeler"] == "B" else one["labeler"]
            if at < 10 or one["labeler"] == "C":
                del one["attributes"]
            elif at == 20:
                one["attributes"] = [{"state": rng.choice([3, 3.0, "3", True]), "rare": 1} for _ in range(count)]
            if at % 7 == 0:
                one["scores"] = rng.random(count) * (0.2 if at == 35 else 1)
    return project


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("rules", [{}, {"gold": "A"}, {"min_score": 0.4, "label_map": {"late 0": 0}}])
def test_any_split_gives_the_same_bits(rng, on_grid, rules):
    project = uneven_project(rng, on_grid)
    whole = rotiou.agreement(project, **rules, **OPTIONS, **DEG), rotiou.consensus(project, **rules, **DEG)
    assert len({conflict.type for conflict in whole[0].conflicts}) >= 5
    for cuts in (), (5, 5, 21, 31), range(1, 40):
        parts = in_parts(project, *cuts)
        assert (rotiou.agreement(parts, **rules, **OPTIONS), rotiou.consensus(parts, **rules)) == whole


def test_what_min_score_drops_is_gone_from_the_names_too():
    drawn = {"boxes": [BOX] * 3, "labels": ["a", "a", "b"], "scores": [0.9, 0.1, 0.2]}
    drawn["attributes"] = [{"x": 1}, {"x": 1}, {"x": 2, "y": 1}]
    project = [one_image(A=drawn, B=drawn)[0] | {"id": id} for id in range(2)]
    report = rotiou.agreement(in_parts(project, 1), min_score=0.5, partial_gold="A")
    assert report == rotiou.agreement(project, min_score=0.5, partial_gold="A", **DEG)
    assert [one.label for one in report.labels] == ["a"]


def test_wrong_angles_are_found_from_the_same_sample(rng):
    project = careful_project(rng, images=90)
    for one in annotations_by(project, "B"):
        one["boxes"][:, 4] *= -1
    report = rotiou.agreement(in_parts(project, 25, 60))
    assert report.labelers[1].export_mistake == "angle_sign"
    assert report == rotiou.agreement(project, **DEG)


def test_a_part_of_rectangles_is_scored_as_the_projects_quads_require(rng):
    project = careful_project(rng)
    for one in (one for image in project[10:] for one in image["annotations"]):
        one["boxes"] = rotiou.convert(one["boxes"], "quad", **DEG)
    tables = [rotiou.as_table(project[:10], **DEG), rotiou.as_table(project[10:], format="quad")]
    parts = rotiou.Parts.of([partial(replace, table) for table in tables])
    assert rotiou.agreement(parts).matches == 20 * 8 * 6
    assert rotiou.agreement(parts) == rotiou.agreement(joined(tables))
    assert rotiou.consensus(parts) == rotiou.consensus(joined(tables))


@pytest.mark.parametrize("project", [[], one_image(A=[], B=[]), one_image(A=[BOX], B=[BOX])])
def test_projects_without_images_boxes_or_conflicts(project):
    assert rotiou.agreement(in_parts(project, 0)) == rotiou.agreement(project, **DEG)
    assert rotiou.consensus(in_parts(project, 0)) == rotiou.consensus(project, **DEG)


def test_parts_that_do_not_make_a_project_are_refused():
    image, other = one_image(A=[BOX], B=[BOX])[0], one_image(A={"boxes": [BOX], "labels": ["a"]})[0] | {"id": 2}
    with pytest.raises(rotiou.InputError, match="'only' is in several parts"):
        in_parts([image, image], 1)
    with pytest.raises(rotiou.InputError, match="Some parts have labels"):
        in_parts([image, other], 1)
    with pytest.raises(rotiou.InputError, match=r"parts\[1\]\[0\].annotations\[0\].boxes\[0\]"):
        in_parts([other, *one_image(A=[[1, 1, np.nan, 1, 0]])], 1)
    with pytest.raises(rotiou.InputError, match="one or more functions"):
        rotiou.Parts.of([image], **DEG)
    changing = iter([[image], [image | {"id": 3}]])
    with pytest.raises(rotiou.InputError, match="changed between two readings"):
        rotiou.agreement(rotiou.Parts.of([partial(next, changing)], **DEG))


@pytest.mark.parametrize("most_in_memory", [100, 1 << 30])
def test_lazy_conflicts_are_the_same_conflicts(rng, monkeypatch, most_in_memory):
    monkeypatch.setattr(lazy, "_PIECE", 50)
    monkeypatch.setattr(stores, "_MOST_IN_MEMORY", most_in_memory)
    project = uneven_project(rng, False)
    listed = rotiou.agreement(project, **OPTIONS, **DEG).conflicts
    for source in rotiou.as_table(project, **DEG), in_parts(project, 13, 33):
        found = rotiou.agreement(source, lazy_conflicts=True, **OPTIONS).conflicts
        assert (list(found), found[-1], found[3:90:7], deepcopy(found)) == (listed, listed[-1], listed[3:90:7], listed)
        assert found.counts() == Counter(one.type for one in listed)
        assert len(pieces := list(found.json_pieces())) > 6
        assert b"".join(pieces) == orjson.dumps(listed)
        with pytest.raises(IndexError):
            found[len(listed)]


@pytest.mark.parametrize("name", ['a"b', "a\\", '\\",[', "]", "船, 1" * 30, "\n{}", -7])
def test_any_name_is_written_as_orjson_would(name):
    drawn = {"boxes": [BOX], "labels": [name], "ids": [name], "attributes": [{str(name): name}]}
    others = drawn | {"attributes": [{str(name): 0.5}]}, {"boxes": []}
    annotations = [drawn | {"labeler": name}, *(one | {"labeler": at} for at, one in enumerate(others))]
    project = [{"id": name, "annotations": annotations}]
    listed, found = (rotiou.agreement(project, lazy_conflicts=lazily, **DEG).conflicts for lazily in (False, True))
    assert len(listed) == 2
    assert b"".join(found.json_pieces()) == orjson.dumps(listed)


@pytest.mark.parametrize("project", [[], one_image(A=[BOX], B=[BOX])])
def test_no_lazy_conflicts(project):
    for source in rotiou.as_table(project, **DEG), in_parts(project, 0):
        found = rotiou.agreement(source, lazy_conflicts=True).conflicts
        assert (list(found), list(found.centres()), b"".join(found.json_pieces())) == ([], [], b"[]")


def scattered(first, count):
    """On each of ten images, one labeler draws `count` boxes that the other misses."""
    boxes = [[20.0 * at, 0, 8, 4, 0] for at in range(count)]
    return [one_image(A=boxes, B=[])[0] | {"id": first + at} for at in range(10)]


def test_the_conflicts_of_parts_are_not_held(monkeypatch):
    monkeypatch.setattr(stores, "_MOST_IN_MEMORY", 100)
    peaks = []
    for count in 1, 10, 50:
        parts = rotiou.Parts.of([partial(scattered, 10 * at, 500) for at in range(count)], **DEG)
        tracemalloc.start()
        assert len(rotiou.agreement(parts, lazy_conflicts=True).conflicts) == 5000 * count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # The records alone of 200,000 more would take 16 MB.
    assert peaks[2] - peaks[1] < 4_000_000


def test_conflicts_that_have_nowhere_to_wait_are_refused_with_a_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr(stores, "_MOST_IN_MEMORY", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    parts = rotiou.Parts.of([partial(scattered, 0, 5)], **DEG)
    with pytest.raises(rotiou.LimitError, match="No such file or directory; set TMPDIR"):
        rotiou.agreement(parts, lazy_conflicts=True)
    assert len(rotiou.agreement(parts).conflicts) == 50
