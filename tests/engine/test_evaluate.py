"""Detectors, against the reference programs, a plain oracle and published figures. `pytest -s` prints simulations."""

import json
from collections import Counter
from dataclasses import asdict

import hotcoco
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import rotiou
from benchmarks import workloads
from rotiou.review import runs
from tests.engine.coco import FIGURES, as_coco, figures_of
from tests.engine.simulation import jittered, one_image, scene
from tests.engine.writing import DEG

BOX, FAR = [0, 0, 10, 10, 0], [99, 0, 10, 10, 0]


def evaluate(images, protocol="voc", **options):
    return rotiou.evaluate(images, gold="truth", protocol=protocol, **options, **({} if "format" in options else DEG))


def crowded(rng, flags=0.1, on_grid=False, images=12):
    """Overlapping objects of all sizes, with copies, strays, wrong classes and tied scores."""
    project = []
    for id in range(images):
        count, found = rng.integers(0, 14), rng.integers(0, 40)
        truth = rng.uniform([0, 0, 8, 8, -90], [150, 150, 140, 140, 90], (count + 1, 5))
        source, labels = rng.integers(count + 1, size=found), rng.integers(3, size=count + 1)
        rows = jittered(rng, truth[source], rng.uniform(0, 9, (found, 1)))
        truth, rows = (np.ceil(boxes / 16) * 16 if on_grid else boxes for boxes in (truth, rows))
        given = np.where(rng.random(found) < 0.15, rng.integers(4, size=found), labels[source])
        gold = {
            "labeler": "truth",
            "boxes": truth[:count],
            "labels": labels[:count],
            "ignore": rng.random(count) < flags,
        }
        model = {"labeler": "model", "boxes": rows, "labels": given, "scores": rng.random(found).round(1)}
        project.append({"id": id, "annotations": [gold, model] if found else [gold]})
    return project


@pytest.mark.parametrize("max_detections", [None, 3])
@pytest.mark.parametrize("on_grid", [False, True])
def test_coco_equals_pycocotools_on_upright_boxes(rng, on_grid, max_detections):
    for _ in range(8):
        project = crowded(rng, on_grid=on_grid)
        for one in (one for image in project for one in image["annotations"]):
            one["boxes"] = one["boxes"][:, :4]
        truth, (dataset, results) = COCO(), as_coco(project, rotated=False)
        truth.dataset = dataset
        truth.createIndex()
        expected = figures_of(COCOeval(truth, truth.loadRes(results), "bbox"), max_detections or 1000)
        (model,) = evaluate(project, "coco", max_detections=max_detections, format="xywh").models
        assert [getattr(model, name) for name in FIGURES] == pytest.approx(expected, abs=1e-9)


def test_coco_equals_hotcoco_on_rotated_boxes(rng):
    for _ in range(8):
        project = crowded(rng)
        dataset, results = as_coco(project, rotated=True)
        truth, found = hotcoco.COCO(dataset), hotcoco.COCO(dataset | {"annotations": results})
        (model,) = evaluate(project, "coco").models
        expected = figures_of(hotcoco.COCOeval(truth, found, "obb"), 1000)
        assert [getattr(model, name) for name in FIGURES] == pytest.approx(expected, abs=1e-6)


def judged_by_voc(project):
    """Each detection's class, score and fate, best first; and the class of each truth that was missed."""
    rows, missed = [], []
    for truth, *models in (image["annotations"] for image in project):
        taken, explained, counts = set(), set(), ~truth["ignore"]
        for model in models:
            ious, fates = rotiou.matrix(model["boxes"], truth["boxes"], **DEG), {}
            for at in np.argsort(-model["scores"], kind="stable"):
                same = truth["labels"] == model["labels"][at]
                own, other = np.r_[ious[at] * same, 0], np.r_[ious[at] * ~same * counts, 0]
                best, placed = own.argmax(), own * np.r_[counts, 0]
                if own[best] > 0.5:
                    fates[at] = None if not counts[best] else "duplicate" if best in taken else "hit"
                    taken.add(best)
                elif other.max() > 0.5 or placed.max() > 0.1:
                    fates[at] = "wrong_class" if other.max() > 0.5 else "badly_placed"
                    explained.add((other if other.max() > 0.5 else placed).argmax())
                else:
                    fates[at] = "background"
            rows += [(model["labels"][at], model["scores"][at], fates[at]) for at in sorted(fates) if fates[at]]
        missed += [truth["labels"][at] for at in np.flatnonzero(counts) if at not in taken | explained]
    return sorted(rows, key=lambda row: -row[1]), missed


@pytest.mark.parametrize("protocol", ["dota", "voc"])
def test_every_figure_equals_a_plain_loop(rng, protocol):
    for _ in range(6):
        project = crowded(rng)
        (model,), (rows, missed) = evaluate(project, protocol).models, judged_by_voc(project)
        truths = Counter(
            c for image in project for one in image["annotations"][:1] for c in one["labels"][~one["ignore"]]
        )
        for part in model, *model.labels:
            label = getattr(part, "label", None)
            _, scores, fates = map(np.array, zip(*(row for row in rows if label in (None, row[0])), strict=True))
            total, hits = truths.total() if label is None else truths[label], np.cumsum(fates == "hit")
            assert (part.matches, part.truths, part.detections) == (hits[-1], total, len(fates))
            errors = Counter(fates[fates != "hit"].tolist(), missed=sum(label in (None, one) for one in missed))
            assert Counter(asdict(part.errors)) == errors
            f1 = {cut: 2 * hits[scores >= cut][-1] / (total + np.sum(scores >= cut)) for cut in scores}
            assert (part.best_f1, part.best_score) == (
                (max(f1.values()), max(f1, key=f1.get)) if hits[-1] else (None, None)
            )
            if label is None or not total:
                continue
            recall, precision = hits / total, hits / np.arange(1, len(hits) + 1)
            points = np.arange(0.0, 1.1, 0.1) if protocol == "dota" else np.arange(1, total + 1) / total
            assert part.ap == pytest.approx(np.mean([precision[recall >= r].max(initial=0) for r in points]))
            assert part.curve.recall == [r / 100 for r in range(101) if r / 100 <= recall[-1]]
            assert part.curve.precision == [precision[recall >= r].max() for r in part.curve.recall]
            assert part.curve.score[1:] == [scores[recall >= r][0] for r in part.curve.recall[1:]]
        assert model.map == pytest.approx(np.mean([one.ap for one in model.labels if one.truths]))


def test_icdar_matches_in_file_order_and_drops_what_lies_in_a_flagged_region():
    truth = {"boxes": [[0, 0, 10, 10], [2, 0, 12, 10], [50, 0, 90, 90]], "ignore": [False, False, True]}
    first, second, inside, half_inside = [2, 0, 12, 10], [-3, 0, 7, 10], [60, 5, 65, 9], [80, 0, 100, 5]
    for boxes, matches in ([first, second], 1), ([second, first], 2):
        (model,) = evaluate(one_image(truth=truth, model=[*boxes, inside, half_inside]), "icdar", format="xyxy").models
        assert (model.matches, model.truths, model.detections, model.map, model.best_score) == (
            matches,
            2,
            3,
            None,
            None,
        )


def test_exactly_half_is_a_match_for_coco_alone():
    project = one_image(truth=[[0, 0, 10, 10, 30]], model={"boxes": [[0, 0, 10, 5, 30]], "scores": [-3]})
    assert [evaluate(project, name).models[0].matches for name in ("dota", "voc", "icdar", "coco")] == [0, 0, 0, 1]


def test_equal_scores_keep_the_order_of_a_tables_rows():
    rows = [("a", "truth", BOX, None), ("b", "truth", BOX, None), ("b", "model", FAR, 1), ("a", "model", BOX, 1)]
    for order, expected in (rows, 0.25), (rows[::-1], 0.5):
        assert (
            evaluate(dict(zip(("image", "labeler", "box", "score"), zip(*order, strict=True), strict=True)))
            .models[0]
            .map
            == expected
        )


@pytest.mark.parametrize("protocol", ["dota", "coco", "icdar"])
def test_models_shapes_and_runs_change_nothing(rng, monkeypatch, protocol):
    project = crowded(rng, images=30)
    (alone,) = evaluate(project, protocol).models
    for image in project:
        image["annotations"] += [
            one | {"labeler": "other", "boxes": one["boxes"] + 3} for one in image["annotations"][1:]
        ]
    monkeypatch.setattr(runs, "RUN_COST", 200)
    assert evaluate(project, protocol).models[0] == alone
    for one in (one for image in project for one in image["annotations"]):
        one["boxes"] = rotiou.convert(one["boxes"], "polygon", **DEG)
    found = evaluate(project, protocol, format="polygon").models[0]
    assert (found.map, found.errors, found.suspects) == (alone.map, alone.errors, alone.suspects)


@pytest.mark.parametrize(
    ("images", "options", "loc", "words"),
    [
        (
            one_image(truth=[BOX], M=[BOX]),
            {},
            ("images", 0, "annotations", 1, "scores", 0),
            "0 of 'M' on the image 'only' has no score",
        ),
        (
            one_image(truth=[], M={"boxes": [BOX, FAR], "scores": [1, None]}),
            {},
            ("images", 0, "annotations", 1, "scores", 1),
            "no score",
        ),
        (
            [*one_image(truth=[]), one_image(M=[BOX])[0] | {"id": "new"}],
            {},
            ("images", 1, "annotations", 0, "boxes", 0),
            "'new', which the truth lacks",
        ),
        (one_image(truth=[BOX]), {}, ("images",), "Only the truth"),
        (one_image(A=[BOX]), {}, ("gold",), "No annotation"),
        (one_image(truth=[], M=[]), {"protocol": "lvis"}, ("protocol",), "one of dota, voc, coco, icdar"),
        (one_image(truth=[], M=[]), {"max_detections": 0}, ("max_detections",), "at least 1"),
    ],
)
def test_what_is_refused(images, options, loc, words):
    with pytest.raises(rotiou.InputError, match=words) as caught:
        evaluate(images, **options)
    assert caught.value.loc == loc


@pytest.mark.parametrize("protocol", ["voc", "coco", "icdar"])
@pytest.mark.parametrize(("truth", "found"), [([], []), ([BOX], []), ([], [BOX]), ([BOX], [FAR])])
def test_nothing_to_find_or_nothing_found(protocol, truth, found):
    model = {"boxes": found, "scores": [0.5] * len(found)}
    evaluation = evaluate(one_image(truth=truth, A=model, B=model), protocol, intervals=True)
    json.dumps(asdict(evaluation), allow_nan=False)
    assert evaluation.models[0].map == (0 if truth and protocol != "icdar" else None)
    assert bool(evaluation.warnings) == bool(found or not truth)


def test_min_score_drops_detections_and_no_truth():
    project = one_image(truth={"boxes": [BOX], "scores": [0.1]}, M={"boxes": [BOX, FAR], "scores": [0.9, 0.1]})
    assert evaluate(project, min_score=0.5).models[0].f1 == 1


def two_models(rng, images, finds=(0.85, 0.8)):
    project = []
    for id in range(images):
        truth, hardness = scene(rng, rng.integers(1, 12)), rng.uniform(0.7, 1.1)
        annotations = [{"labeler": "truth", "boxes": truth}]
        for name, share in zip("AB", finds, strict=True):
            found = truth[rng.random(len(truth)) < share * hardness]
            scores = np.r_[rng.beta(4, 2, len(found)), rng.beta(2, 4, 2)]
            annotations.append(
                {"labeler": name, "boxes": np.vstack((found, scene(rng, 2) - [0, 900, 0, 0, 0])), "scores": scores}
            )
        project.append({"id": id, "annotations": annotations})
    return project


@pytest.mark.parametrize("protocol", ["voc", "icdar"])
def test_the_interval_of_a_difference_holds_the_true_one(rng, protocol):
    population = two_models(rng, 4000)
    a, b = (one.f1 if protocol == "icdar" else one.map for one in evaluate(population, protocol).models)
    samples = [population[start : start + 40] for start in range(0, 4000, 40)]
    intervals = np.array([evaluate(sample, protocol, intervals=True).differences[0].interval for sample in samples])
    coverage = np.mean((intervals[:, 0] <= a - b) & (a - b <= intervals[:, 1]))
    print(f"\n{protocol}: a difference of {a - b:.3f} is covered {coverage:.0%} of the time")
    assert 0.9 <= coverage < 1
    assert evaluate(samples[0][::-1], protocol, intervals=True).differences[0].interval == pytest.approx(intervals[0])


def test_planted_label_errors_lead_the_suspects(rng):
    project, planted = workloads.detector(100, 3000, 15_000), set()
    for image in project:
        truth, model = image["annotations"]
        draw, count = rng.random(len(truth["labels"])), len(truth["labels"])
        planted |= {(image["id"], "wrong_label", at) for at in np.flatnonzero(draw < 0.02)}
        truth["labels"] = np.where(draw < 0.02, (truth["labels"] + 1) % 15, truth["labels"])
        on_dropped = rotiou.matrix(model["boxes"], truth["boxes"][draw > 0.98], **DEG).max(axis=1, initial=0) > 0.5
        planted |= {(image["id"], "missing_label", at) for at in np.flatnonzero(on_dropped)}
        truth.update(
            boxes=truth["boxes"][draw <= 0.98], labels=truth["labels"][draw <= 0.98], ids=np.arange(count)[draw <= 0.98]
        )
    suspects = evaluate(project, max_suspects=50).models[0].suspects
    named = [(s.image, s.type, s.truth_id if s.type == "wrong_label" else s.detection_id) for s in suspects]
    real = Counter(type for image, type, id in named if (image, type, id) in planted)
    print(f"\nOf the first 50 suspects, {real.total()} are planted errors: {dict(real)}")
    # This model gives a wrong class more often than the labels do, and is no less sure of it.
    assert real.total() >= 30
    assert [one.confidence for one in suspects] == sorted((one.confidence for one in suspects), reverse=True)


def test_each_kind_of_suspect_is_listed_once_and_named():
    truth = {
        "boxes": [BOX, FAR, [0, 99, 9, 9, 0]],
        "labels": ["ship", "tug", "ship"],
        "ids": ["right", "wrong", "stale"],
    }
    boxes = [BOX, FAR, FAR, [50, 50, 9, 9, 0], [51, 50, 9, 9, 0]]
    model = {"boxes": boxes, "labels": ["ship"] * 5, "scores": [0.7, 0.9, 0.6, 0.8, 0.75]}
    suspects = evaluate(one_image(truth=truth, model=model)).models[0].suspects
    assert [(one.type, one.truth_id, one.truth_label, one.detection_id, one.score) for one in suspects] == [
        ("wrong_label", "wrong", "tug", 1, 0.9),
        ("missing_label", None, None, 3, 0.8),
        ("unfound_label", "stale", "ship", None, None),
    ]


def test_the_dota_sample(samples):
    rows = []
    for image in "P0003", "P0004", "P0007", "P0019":
        for fields in map(str.split, (samples / "dota" / f"{image}.txt").read_text().splitlines()[2:]):
            rows.append((image, "truth", list(map(float, fields[:8])), fields[8], fields[9] != "0", None))
    for path in sorted((samples / "dota_task1").iterdir()):
        for image, score, *box in map(str.split, path.read_text().splitlines()):
            rows.append((image, "model", list(map(float, box)), path.stem.removeprefix("Task1_"), False, float(score)))
    table = dict(zip(("image", "labeler", "box", "label", "ignore", "score"), zip(*rows, strict=True), strict=True))
    expected = next(iter(json.loads((samples / "expected.json").read_text())["evaluate"].values()))
    assert {name: evaluate(table, name, format="quad").models[0].map for name in expected} == pytest.approx(
        expected, abs=1e-8
    )
