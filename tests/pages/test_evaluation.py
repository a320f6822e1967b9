"""A detector's report."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import rotiou
from rotiou_service.report import render_evaluation
from tests.pages.looking import cells, corners, on_image, texts
from tests.pages.projects import BOX, HOSTILE, png, simulated, write_files


@pytest.fixture
def show_evaluation(new_page, tmp_path):
    def open_report(images, gold="truth", pictures=None, width=1280, **options):
        table, path = rotiou.as_table(images, format="opencv"), tmp_path / "evaluation.html"
        evaluation = rotiou.evaluate(table, gold=gold, **options)
        path.write_text(render_evaluation(evaluation, table, pictures), encoding="ascii")
        page = new_page(width)
        page.goto(path.as_uri())
        return evaluation, page

    return open_report


def detections(count=30, names=("truth", "fine", "rough"), **options):
    images, rng = simulated(count, labelers=names, **options), np.random.default_rng(3)
    for scene in images:
        for annotation in scene["annotations"][1:]:
            annotation["scores"] = rng.random(len(annotation["boxes"])).round(3)
    return images


def test_the_figures_and_curves_are_those_of_the_result(show_evaluation):
    evaluation, page = show_evaluation(detections(), protocol="coco", intervals=True)
    fine, rough = evaluation.models
    assert [row[:2] for row in cells(page, "#models")] == [[one.labeler, f"{one.map:.3f}"] for one in (fine, rough)]
    low, high = evaluation.differences[0].interval
    assert cells(page, "#differences")[0][3:] == [f"{low:.3f} to {high:.3f}", "fine is better"]
    page.get_by_role("link", name="rough").click()
    page.locator("#classes").get_by_role("link", name="ship").click()
    page.reload()
    expect(page.locator(".tile").first).to_contain_text(f"{rough.map:.3f}{rough.map50:.3f} at IoU 0.5")
    expect(page.locator(".tile").last).to_contain_text(f"{rough.best_f1:.3f}Pre-label from score {rough.best_score}")
    assert {row[0]: row[1] for row in cells(page, "#classes")} == {one.label: f"{one.ap:.3f}" for one in rough.labels}
    kinds = "missed", "wrong_class", "badly_placed", "duplicate", "background"
    assert [int(row[1]) for row in cells(page, "#errors")] == [getattr(rough.errors, kind) for kind in kinds]
    curve = next(one.curve for one in rough.labels if one.label == "ship")
    drawn = np.array(page.locator(".curve").get_attribute("points").split(","), float).reshape(-1, 2)
    assert drawn == pytest.approx(np.column_stack((curve.recall, 1 - np.array(curve.precision))))
    assert texts(page, "article h3") == list(dict.fromkeys(one.image for one in rough.suspects))[:6]


def test_each_kind_of_suspect_is_marked_on_its_own_box(show_evaluation):
    unlabeled, mislabeled, unfound, weak = ([x, 450, 80, 30, 0] for x in (100, 300, 500, 700))
    annotations = [
        {"labeler": "truth", "boxes": [BOX, mislabeled, unfound], "labels": ["ship", "tug", "ship"]},
        {"labeler": "model", "boxes": [BOX, unlabeled, mislabeled, BOX, weak], "labels": ["ship"] * 5},
    ]
    annotations[1]["scores"] = [0.7, 0.95, 0.9, 0.1, 0.05]
    _, page = show_evaluation([{"id": 1, "image_size": [900, 600], "annotations": annotations}], protocol="voc")
    page.locator(".thumbnail").click()
    for role, box, tags in (
        ("doubted", unlabeled, ["Labels: nothing", "Model: ship (score 0.95)"]),
        ("wrong", mislabeled, ["Labels: tug", "Model: ship (score 0.90)"]),
        ("wrong", unfound, ["Labels: ship", "Model: nothing"]),
    ):
        page.get_by_role("button", name="Next suspect").click()
        assert on_image(page, f".halo.{role}", [900, 600]) == pytest.approx(corners([box]), abs=0.2)
        assert texts(page, ".tag") == tags
    # The weak copy of a found box is no suspect, and is not drawn.
    expect(page.locator("#layer-1")).to_have_text("model4")
    page.keyboard.press("Escape")
    page.get_by_label("Kind of suspect").select_option("wrong_label")
    assert texts(page, "article .marks b") == ["Wrong class?"]


def test_icdar_needs_no_scores_and_suspects_have_their_pictures(show_evaluation, tmp_path):
    pictures = write_files(tmp_path / "pictures", {f"scene-{index}.png": png(9, 6) for index in range(12)})
    evaluation, page = show_evaluation(simulated(12, labelers=("truth", "model")), pictures=pictures, protocol="icdar")
    expect(page.locator(".tile").first).to_have_text(f"F1 (h-mean){evaluation.models[0].f1:.3f}")
    expect(page.locator("#curves, #models")).to_have_count(0)
    expect(page.locator("article canvas:not([hidden])")).to_have_count(6)


@pytest.mark.parametrize("boxes", [[], [BOX]])
def test_a_model_that_found_nothing_has_a_page(show_evaluation, boxes):
    annotations = [{"labeler": "truth", "boxes": boxes}, {"labeler": "model", "boxes": [], "scores": []}]
    _, page = show_evaluation([{"id": 1, "annotations": annotations}], protocol="coco")
    expect(page.locator("article")).to_have_count(len(boxes))
    assert not re.search(r"NaN|null|Infinity|\[object", page.locator("main").inner_html())


def test_hostile_names_stay_text_and_fit_a_phone(show_evaluation):
    images = detections(8, HOSTILE, classes=HOSTILE)
    _, page = show_evaluation(images, HOSTILE[0], width=360, protocol="dota", intervals=True)
    assert sorted(texts(page, "#classes .name")) == sorted(HOSTILE)
    assert page.evaluate("[window.ran ?? null, document.scripts.length, document.images.length]") == [None, 2, 0]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
