"""Which images are the same, and what it means that a labeler left no trace on one."""

import os

import pytest

from rotiou import InputError
from rotiou_service.exports import ReadOptions, read_paths, score_project
from tests.exports import saving
from tests.exports.saving import SQUARE, counts, read

SHIP, BOX = f"{SQUARE} ship 0", '<box label="ship" xtl="10" ytl="10" xbr="50" ybr="50"/>'
ROBOFLOW = "_jpg.rf." + 31 * "a"


def cvat(*names, blank=()):
    images = (f'<image name="{name.replace("&", "&amp;")}">{BOX * (name not in blank)}</image>' for name in names)
    return f"<annotations>{''.join(images)}</annotations>"


@pytest.mark.parametrize(
    ("first", "second", "shared", "in_all"),
    [
        (["0a1b2c3d-p.jpg"], ["9f8e7d6c__p.png"], 1, 1),
        (["12345678-p.jpg"], [f"p{ROBOFLOW}1.jpg"], 1, 1),
        ([f"my-photo-1-{ROBOFLOW}1.jpg"], ["my photo (1).jpg"], 1, 1),
        (["0a1b2c3d-p.jpg", "9f8e7d6c-p.jpg"], ["9f8e7d6c-p.jpg"], 1, 2),
        ([f"p{ROBOFLOW}1.jpg", f"p{ROBOFLOW}2.jpg", "q.jpg"], ["p.jpg", "q.jpg"], 1, 4),
        (["20240101-cam.jpg", "q.jpg"], ["20240102-cam.jpg", "q.jpg"], 1, 3),
        (["00000001-left.jpg", "q.jpg"], ["00000002-left.jpg", "q.jpg"], 1, 3),
        (["a b.jpg", "q.jpg"], ["a_b.jpg", "q.jpg"], 1, 3),
        (["https://x.test/get?id=1", "https://x.test/get?id=2"], ["https://x.test/get?id=2&sig=9"], 1, 2),
        (["https://x.test/get?id=1", "q.jpg"], ["https://x.test/get?id=2", "q.jpg"], 1, 3),
        (["https://x.test/p.jpg?page=1", "https://x.test/p.jpg?page=2"], ["https://x.test/p.jpg?page=2"], 1, 2),
        (["https://x.test/p.jpg?v=1"], ["https://y.test/p.jpg?v=2"], 1, 1),
        (["/tasks/1/resolve/?fileuri=czM6Ly9iL3AxLmpwZw=="], ["p1.jpg"], 1, 1),
    ],
)
def test_the_same_image_pairs_and_no_other(first, second, shared, in_all):
    project = read({"a.xml": cvat(*first), "b.xml": cvat(*second)})
    assert (score_project(project).matches, len(project.images)) == (shared, in_all)


def test_order_is_not_advised_for_other_names_nor_allowed_against_them():
    with pytest.raises(InputError, match="no image in common") as refusal:
        read({"a.xml": cvat("p", "q"), "b.xml": cvat("r", "s")})
    assert "order" not in refusal.value.msg
    with pytest.raises(InputError, match="would pair its image 'q' with 'p'"):
        read({"a.xml": cvat("p", "q"), "b.xml": cvat("q", "p")}, pair_by="order")


def test_linked_folders_are_followed_once(tmp_path):
    saving.write(tmp_path, {"a/1.txt": SHIP, "elsewhere/2.txt": SHIP})
    os.symlink("../elsewhere", tmp_path / "a/more")
    os.symlink("../a", tmp_path / "elsewhere/back")
    assert read_paths([tmp_path / "a"], ReadOptions()).table.image_ids == ["1", "2"]


NAMES = [f"p{at}" for at in range(10)]


@pytest.mark.parametrize("blank", [NAMES[7:], NAMES[1::2], NAMES[2:5]], ids=["end", "half", "stretch"])
def test_a_job_that_looks_unfinished_is_asked_about(blank):
    files = {"a.xml": cvat(*NAMES), "b.xml": cvat(*NAMES, blank=blank)}
    with pytest.raises(InputError, match=r"b\.xml.*--missing-files"):
        read(files)
    assert score_project(read(files, missing_files="unseen")).f1 == 1
    assert score_project(read(files, missing_files="b=empty")).boxes == 20 - len(blank)


def test_a_few_blank_images_and_tagged_ones_were_seen():
    assert score_project(read({"a.xml": cvat(*NAMES), "b.xml": cvat(*NAMES, blank=["p2", "p6"])})).boxes == 18
    tagged = cvat(*NAMES).replace(BOX, '<tag label="nothing"/>')
    assert score_project(read({"a.xml": cvat(*NAMES), "b.xml": tagged}, missing_files="unseen")).boxes == 10


def test_missing_files_can_differ_by_export():
    files = {"a.xml": cvat("p", "q"), "b/q.txt": SHIP, "b/r.txt": SHIP}
    assert set(counts(read(files, missing_files="b=empty"))) == {
        ("p", "a"),
        ("q", "a"),
        ("p", "b"),
        ("q", "b"),
        ("r", "b"),
    }
    project = read(files, missing_files="empty")
    assert counts(project)["r", "a"] == 0
    assert "a=unseen" in project.notes[0]
