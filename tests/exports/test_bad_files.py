"""Malformed and oversized files raise InputError or LimitError, and nothing else."""

import json
import random
import zipfile

import pytest

from rotiou import InputError, LimitError
from rotiou_service.exports import ReadOptions, documents, read_paths, score_project
from tests.exports import saving
from tests.exports.saving import KINDS, SETTLED, SQUARE, read, saved, zipped

SMALL = saving.simulate(labelers=2, images=2)
SHIP = f"{SQUARE} ship 0\n"
ODD_VALUES = [None, True, -1, 0, 1e308, 1e-320, 2**63, "", "x", [], [[]], [1, 2], {}, {"x": 1}]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", '[\n{"id": 1,}]', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", {"weather": "fine"}, "--kind"),
        ("a.json", {"images": [{"id": 1}], "annotations": [{}]}, "'image_id' is missing"),
        ("a.xml", "<annotations><image>", "not valid XML"),
        ("a.xml", '<?xml version="1.0" encoding="none"?><a/>', "--encoding"),
        ("a.xml", "<a>é</a>".encode("cp1252"), "--encoding"),
        ("a.txt", SHIP.encode("utf-16-le"), "--encoding"),
        ("a.zip", zipped({"a.xml": "<annotation>" + "<a>" * 5_000_000}), "nested too deeply"),
        ("a.txt", "Dear all,", "--kind"),
        ("a.zip", b"PK no zip", "zip cannot be read"),
        ("a.zip", zipped({"a.jpg": b""}), "No annotations"),
        ("a.zip", zipped({"a.txt": SHIP}, zipfile.ZIP_BZIP2), "deflate"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_error_names_the_file_and_the_cause(name, content, words):
    with pytest.raises(InputError, match=words) as refusal:
        read({name: content})
    assert refusal.value.loc[0] == "files"
    assert refusal.value.loc[1].startswith(name)


def test_a_path_that_does_not_exist(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_paths([tmp_path / "absent"], ReadOptions())


def test_unknown_files_in_a_folder_are_reported():
    project = read({"a/1.txt": SHIP, "a/letter.txt": "Dear all,"})
    assert project.skipped == [("a/letter.txt", "", "files that are no known kind of export")]


def test_xml_entities_are_refused(tmp_path):
    (tmp_path / "own.txt").write_text("text")
    for entity in '"aaaa"', f'SYSTEM "{(tmp_path / "own.txt").as_uri()}"':
        with pytest.raises(InputError, match="entities"):
            read({"a.xml": f"<!DOCTYPE a [<!ENTITY e {entity}>]><annotation><filename>&e;</filename></annotation>"})


def test_a_zip_bomb_is_refused(tmp_path):
    files = {"a.zip": zipped({"a.txt": bytes(40 << 20)})}
    with pytest.raises(LimitError):
        read(files, max_bytes=1 << 20)
    with pytest.raises(InputError, match="times its size"):
        read_paths(saving.write(tmp_path, files), ReadOptions())


def test_all_zips_share_one_limit():
    files = {name: zipped({"1.txt": SHIP}) for name in ("a.zip", "b.zip")}
    assert len(read(files, max_bytes=2 * len(SHIP)).images) == 1
    with pytest.raises(LimitError):
        read(files, max_bytes=2 * len(SHIP) - 1)


def test_a_zip_that_understates_its_size_is_refused():
    honest = zipped({"a.txt": b" " * 100_000})
    with pytest.raises(InputError, match="zip cannot be read"):
        read({"a.zip": honest.replace((100_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))}, max_bytes=1000)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_the_limit_on_boxes(kind):
    count = sum(len(boxes) for work in SMALL.values() for boxes in work.values())
    assert sum(saving.counts(read(saved(SMALL, kind), max_boxes=count, **SETTLED)).values()) == count
    with pytest.raises(LimitError):
        read(saved(SMALL, kind), max_boxes=count - 1, **SETTLED)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", "<annotation>" + "<a/>" * 2_000_000 + "</annotation>"),
        ("a.xml", '<annotations><image name="a">' + "<a/>" * 2_000_000 + "</image></annotations>"),
        ("a.json", "[" + "[]," * 2_000_000 + "[]]"),
        ("a.txt", "ab\n" * 100_000),
    ],
    ids=["voc", "cvat", "json", "text"],
)
def test_an_upload_cannot_grow_without_bound_in_parsing(name, content):
    with pytest.raises(LimitError):
        read({name: content}, max_boxes=1000)


@pytest.mark.parametrize("kind", [saving.label_studio, saving.cvat, saving.cvat_video])
@pytest.mark.parametrize("name", ["ship", "}{", "}, {", "{"])
def test_a_long_file_is_read_in_pieces_to_the_same_result(kind, name, monkeypatch, tmp_path):
    files = {path: text.replace("ship", name) for path, text in saved(saving.simulate(images=9), kind).items()}
    whole = score_project(read(files))
    monkeypatch.setattr(documents, "_PIECE", 700)
    assert score_project(read(files)) == whole
    assert score_project(read_paths(saving.write(tmp_path, files), ReadOptions())) == whole
    with pytest.raises(InputError, match="not valid"):
        read({path: text[:-20] for path, text in files.items()})


def test_a_long_track_stops_at_the_limit():
    keys = [{"type": "rectangle", "frame": frame, "points": [0, 0, 1, 1]} for frame in (0, 5_000_000)]
    with pytest.raises(LimitError):
        read({"a.json": {"shapes": [], "tracks": [{"label_id": 1, "shapes": keys}]}}, max_boxes=100)


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def damaged(name, text, rng):
    if name.endswith(".json"):
        document = json.loads(text)
        by_key = {}
        for holder, key in slots(document):
            by_key.setdefault(key, []).append(holder)
        key = rng.choice(list(by_key))
        holder = rng.choice(by_key[key])
        holder[key] = rng.choice(ODD_VALUES)
        if rng.random() < 0.2:
            del holder[key]
        return document
    at = rng.randrange(len(text) + 1)
    return (
        text[:at] + rng.choice(["", " ", "\n", "-", "e400", "e300", "\0", ",", "nan"]) + text[at + rng.randrange(9) :]
    )


@pytest.mark.parametrize("kind", [*KINDS, saving.icdar], ids=lambda kind: kind.__name__)
def test_damaged_files_are_scored_or_refused(kind):
    rng, files, scored = random.Random(1), saved(SMALL, kind), 0
    for _ in range(100):
        name = rng.choice(list(files))
        try:
            project = read(files | {name: damaged(name, files[name], rng)}, missing_files="unseen", **SETTLED)
        except InputError as error:
            place = error.loc[:1]
        else:
            place, scored = ("files",), scored + (score_project(project).boxes > 0)
        assert place == ("files",)
    assert scored


def test_damaged_zips_are_read_or_refused():
    rng, data, refused = random.Random(2), zipped({"ä/1.txt": SHIP * 3}), 0
    for at in range(len(data)):
        for byte in 0xFF, rng.randrange(256):
            try:
                read({"a.zip": data[:at] + bytes([byte]) + data[at + 1 :]})
            except InputError, LimitError:
                refused += 1
    assert refused
