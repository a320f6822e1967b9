import numpy as np
import pytest

from rotiou import InputError
from rotiou_service.exports import score_project
from tests.exports.saving import SIZE, annotations, counts, read, region, result

SHIP, BUOY = ("ship", 300, 200, 120, 40, 30), ("buoy", 700, 300, 20, 20, 0)


def answer(user, *results, **fields):
    return {"completed_by": user, "result": list(results), **fields}


def task(*answers, image="a.jpg", **fields):
    return {"id": 1, "data": {"image": image}, "annotations": list(answers), **fields}


def test_an_empty_result_is_an_answer_but_drafts_and_cancelled_annotations_are_not():
    answers = answer(1, result(SHIP)), answer(2), answer(3, was_cancelled=True, id=9), answer(4, skipped=True)
    project = read({"p.json": [task(*answers, drafts=[answer(5, result(SHIP))])]})
    assert counts(project) == {("a", "1"): 1, ("a", "2"): 0}
    assert project.skipped[0] == ("p.json", "task 1, annotation 9", "annotations that were cancelled")


def test_old_exports_webhooks_and_single_tasks():
    one, bare = answer(1, result(SHIP)), {"id": 1, "data": {"image": "a.jpg"}}
    for document in [bare | {"completions": [one]}], {"annotation": one, "task": bare}, one | {"task": bare}, task(one):
        assert counts(read({"p.json": document})) == {("a", "1"): 1}


def test_results_with_one_id_are_one_region():
    geometry = {name: value for name, value in region(SHIP).items() if name != "rectanglelabels"}
    parts = {"rectangle": {}, "labels": {"labels": ["ship"]}, "textarea": {"text": ["moored"]}}
    results = [result(SHIP, type=type, from_name=type[:4], value=geometry | more) for type, more in parts.items()]
    others = {"type": "choices", "value": {"choices": ["day"]}}, {"type": "relation", "from_id": "r"}
    project = read({"p.json": [task(answer(1, *results, *others))]})
    found = annotations(project)["a", "1"]
    assert (found["labels"], found["ids"], project.skipped) == (["ship"], ["r"], [])
    assert (found["attributes"], project.text_attributes) == ([{"text": "moored"}], ["text"])
    np.testing.assert_allclose(found["boxes"], [SHIP[1:]])


def test_different_boxes_with_one_id_are_both_kept():
    found = annotations(read({"p.json": [task(answer(1, result(SHIP), result(BUOY)))]}))["a", "1"]
    assert found["labels"] == ["ship", "buoy"]
    assert len(set(found["ids"])) == 2


def test_negative_sizes_no_rotation_and_a_turned_view():
    value = {"x": 30, "y": 40, "width": -10, "height": -20, "rectanglelabels": ["ship"]}
    project = read({"p.json": [task(answer(1, result(SHIP, value=value, image_rotation=90)))]})
    np.testing.assert_allclose(annotations(project)["a", "1"]["boxes"], [[250, 150, 100, 100, 0]])


def test_polygons_are_read_and_points_are_reported():
    points = [[10, 10], [20, 10], [25, 30], [10, 20]]
    shapes = (
        result(SHIP, "q", type="polygonlabels", value={"points": points, "polygonlabels": ["ship"]}),
        result(SHIP, "t", type="polygonlabels", value={"points": points[:3]}),
        result(SHIP, "k", type="keypointlabels", value={"x": 1, "y": 2, "width": 0.3}),
    )
    project = read({"p.json": [task(answer(1, *shapes, id=7))]})
    in_pixels = [100, 50, 200, 50, 250, 150, 100, 100]
    assert list(annotations(project)["a", "1"]["boxes"]) == [in_pixels, in_pixels[:6]]
    assert [group.convention["format"] for group in project.table.groups] == ["quad", "polygon"]
    skipped = "Skipped shapes of the type keypointlabels (1): p.json, task 1, annotation 7, shape k."
    assert score_project(project).warnings[0] == skipped


def test_a_video_box_moves_between_key_frames_while_it_is_enabled():
    def key(frame, x, enabled):
        return {"frame": frame, "enabled": enabled, "x": x, "y": 0, "width": 10, "height": 10, "rotation": 0}

    sequence = [key(2, 0, True), key(4, 20, False), key(7, 50, True)]
    box = {"id": "v", "type": "videorectangle", "value": {"sequence": sequence, "framesCount": 8, "labels": ["ship"]}}
    tasks = [task(answer(1, box), answer(2), data={"video": f"{name}.mp4"}) for name in ("east", "west")]
    found = annotations(read({"p.json": tasks}, image_size="100x100"))
    centres = {
        int(image[-1]): one["boxes"][0][0] for (image, _), one in found.items() if "west" in image and one["ids"]
    }
    assert centres == pytest.approx({1: 5, 2: 15, 3: 25, 6: 55, 7: 55})
    assert (len(found), found["east/frame_000002", "2"]["ids"]) == (24, [])


def test_a_later_answer_to_a_video_replaces_every_frame_of_the_earlier():
    def on(frame, id):
        key = {"frame": frame, "enabled": False, "x": 0, "y": 0, "width": 10, "height": 10}
        return answer(1, {"id": "v", "value": {"sequence": [key]}}, id=id)

    files = {"p.json": [task(on(3, 1), on(5, 2), data={"video": "a.mp4"})]}
    for repeats, wanted in ("latest", {("4", "1")}), ("separate", {("2", "1"), ("4", "1 #2")}):
        assert {
            (image[-1], name) for (image, name), count in counts(read(files, repeats=repeats)).items() if count
        } == wanted


def test_pages_of_the_api_are_one_export():
    pages = {f"p/{name}.json": {"total": 2, "tasks": [task(answer(1), image=f"{name}.jpg")]} for name in "ab"}
    assert counts(read(pages)) == {("a", "1"): 0, ("b", "1"): 0}


@pytest.mark.parametrize(
    ("data", "first", "second", "images"),
    [
        ({"left": "a.jpg", "right": "b.jpg"}, {"to_name": "left"}, {"to_name": "right"}, ("a", "b")),
        ({"pages": ["a.jpg", "b.jpg"]}, {"item_index": 0}, {"item_index": 1}, ("a", "b")),
        ({"u": "a.jpg", "v": "b.jpg"}, {"to_name": "x"}, {"to_name": "y"}, ("a#x", "a#y")),
    ],
)
def test_a_task_can_show_several_images(data, first, second, images):
    project = read({"p.json": [task(answer(1, result(SHIP, **first)), answer(2, result(SHIP, **second)), data=data)]})
    assert counts(project) == {(images[0], "1"): 1, (images[1], "1"): 0, (images[0], "2"): 0, (images[1], "2"): 1}


def test_one_persons_repeats():
    late, early = answer(1, result(SHIP), updated_at="2024-05-02"), answer(1, updated_at="2024-05-01")
    project = read({"p.json": [task(late, early)]})
    assert counts(project) == {("a", "1"): 1}
    assert "--repeats" in score_project(project).warnings[0]
    assert counts(read({"p.json": [task(late, early)]}, repeats="separate")) == {("a", "1"): 0, ("a", "1 #2"): 1}


def test_ground_truth_marks_gold():
    files = {"p.json": [task(answer(1, result(SHIP), ground_truth=True), answer(2, result(SHIP)), answer(3))]}
    report = score_project(read(files))
    assert (report.gold, report.matches, report.boxes) == ("ground_truth", 1, 3)
    report = score_project(read(files, ground_truth="author"))
    assert (report.gold, report.matches, report.boxes) == (None, 1, 4)


def test_one_marked_annotation_does_not_hide_the_other_images():
    starred = task(answer(1, result(SHIP), ground_truth=True), answer(2, result(SHIP)))
    disputed = task(answer(1, result(SHIP)), answer(2, result(BUOY)), image="b.jpg")
    project = read({"p.json": [starred, disputed]})
    assert (score_project(project).f1, score_project(project, gold="ground_truth").f1) == (0.5, 1)


def test_gold_by_number_or_address():
    project = read({"p.json": [task(answer({"id": 3, "email": "c@example.com"}, result(SHIP)), answer(4))]})
    assert [score_project(project, gold=name).gold for name in ("3", "4")] == ["c@example.com", "4"]
    with pytest.raises(InputError, match=r"there are '4', 'c@example\.com'"):
        score_project(project, gold="5")


def test_predictions_are_scored_on_request():
    files = {"p.json": [task(answer(1), predictions=[{"model_version": "v2", "result": [result(SHIP, score=0.75)]}])]}
    assert counts(read(files)) == {("a", "1"): 0}
    assert counts(read(files, predictions=True)) == {("a", "1"): 0, ("a", "v2"): 1}
    assert read(files, predictions=True).table.scores.tolist() == [0.75]


@pytest.mark.parametrize(
    ("user", "version", "names", "model"), [(1, "v2", "path", "p (v2)"), (None, None, "export", "p (predictions)")]
)
def test_a_newer_prediction_does_not_stand_in_for_an_annotation(user, version, names, model):
    prediction = {"model_version": version, "created_at": "2026", "result": [result(SHIP)]}
    files = {"p.json": [task(answer(user, created_at="2025"), predictions=[prediction])]}
    assert counts(read(files, predictions=True, labeler_names=names)) == {("a", "p"): 0, ("a", model): 1}


def test_json_min_merges_geometry_across_keys_but_not_within_one():
    labeled = region(SHIP) | SIZE
    plain = {name: value for name, value in labeled.items() if name != "rectanglelabels"}
    records = [
        {
            "id": 1,
            "image": "a.jpg",
            "annotator": "a@example.com",
            "box": [plain],
            "label": [plain | {"labels": ["ship"]}],
        },
        {"id": 1, "image": "a.jpg", "annotator": 2, "label": [labeled, labeled]},
        {"id": 1, "image": "a.jpg", "annotator": 3},
        {"id": 2, "image": "b.jpg"},
    ]
    found = {key[1]: one["labels"] for key, one in annotations(read({"p.json": records})).items()}
    assert found == {"a@example.com": ["ship"], "2": ["ship", "ship"], "3": []}


def test_two_installations_each_have_a_user_1():
    files = {name: [task(answer(1, result(SHIP)))] for name in ("east.json", "west.json")}
    with pytest.raises(InputError, match="--labeler-names"):
        read(files)
    assert counts(read(files, labeler_names="path")) == {("a", "east"): 1, ("a", "west"): 1}


@pytest.mark.parametrize(
    "image",
    [
        "/data/local-files/?d=bay/H%C3%A4fen%201.jpg",
        "https://example.com/bay/H%C3%A4fen%201.jpeg?signature=a/b.c",
        "s3://bucket/Ha\u0308fen 1.TIF",
        "/data/upload/12/0badc0de-Häfen 1.png",
    ],
)
def test_image_addresses(image):
    assert counts(read({"p.json": [task(answer(1), image=image)]})) == {("Häfen 1", "1"): 0}
