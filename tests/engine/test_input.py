"""What is refused and how, and the kinds of array that are accepted."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest

import rotiou
from tests.engine.writing import CONVENTIONS, DEG, QUAD, name_of, written
from tests.families import boxes

BOX = [0, 0, 4, 2, 30]
CALLS = {
    "iou": (lambda rows, good, **c: rotiou.iou(good, rows, **c), ("b",)),
    "matrix": (lambda rows, good, **c: rotiou.matrix(rows, good, **c), ("a",)),
    "sparse": (lambda rows, good, **c: rotiou.matrix(good, rows, min_value=0, **c), ("b",)),
    "nms": (lambda rows, good, **c: rotiou.nms(rows, np.ones(len(rows)), **c), ("boxes",)),
    "convert": (lambda rows, good, **c: rotiou.convert(rows, QUAD, **c), ("boxes",)),
    "match": (lambda rows, good, **c: rotiou.match(good, rows, **c), ("b",)),
    "agreement": (lambda *sides, **c: rotiou.agreement(image(*sides), **c), ("images", 0, "annotations", 1, "boxes")),
    "consensus": (lambda *sides, **c: rotiou.consensus(image(*sides), **c), ("images", 0, "annotations", 1, "boxes")),
}


def image(rows, good):
    return [{"id": 1, "annotations": [{"labeler": "A", "boxes": good}, {"labeler": "B", "boxes": rows}]}]


def assert_refused(call, loc, words):
    with pytest.raises(rotiou.InputError, match=words) as caught:
        call()
    assert caught.value.loc == loc


def plain(result):
    if isinstance(result, tuple):
        return list(map(plain, result))
    return result.tolist() if isinstance(result, np.ndarray) else result


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("format", "bad", "words"),
    [
        ("opencv", [0, 0, 4, 2], "5 numbers a box, got 4"),
        ("opencv", [0, 0, -4, 2, 0], "must not be negative"),
        ("opencv", [0, 0, 4, 2, "30"], "list of 5 numbers"),
        ("opencv", [0, 0, 4, 2, None], "list of 5 numbers"),
        ("opencv", [0, 0, 4, 2, 1j], "list of 5 numbers"),
        ("opencv", [0, 0, 4, 10**400, 0], "numbers"),
        ("opencv", 7, "list of 5 numbers"),
        ("opencv", [2e300, 0, 4, 2, 0], "within 1e\\+300"),
        ("xyxy", [4, 0, 0, 2], "reversed"),
        ("quad", [0, 0, 4, 2, 4, 0, 0, 2], "crosses itself"),
    ],
)
def test_a_bad_box_is_named(rng, name, format, bad, words):
    (call, loc), good = CALLS[name], written(boxes(rng, 300), {"format": format}).tolist()
    assert_refused(lambda: call([*good[:270], bad, *good[271:]], good, format=format), (*loc, 270), words)


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_no_number_may_be_nan_or_infinite(convention):
    row = written(BOX, convention)[0]
    rows = [
        np.where(np.arange(len(row)) == at, bad, row) for at in range(len(row)) for bad in (np.nan, np.inf, -np.inf)
    ]
    faults = rotiou.find_faults([row, *rows], **convention)
    assert [(fault.loc, fault.type) for fault in faults] == [
        (("boxes", at + 1), "finite_number") for at in range(len(rows))
    ]


def test_the_first_fault_is_named_when_threads_share_the_work(rng, set_threads):
    set_threads(4)
    rows = boxes(rng, 200_000)
    rows[[123_456, 190_000], 2] = -1
    assert_refused(lambda: rotiou.iou(rows, rows, **DEG), ("a", 123_456), "negative")


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("convention", "field", "words"),
    [
        ({}, "format", "Name the format"),
        ({"format": "obb"}, "format", "one of cxcywha, quad"),
        ({"format": "cxcywha"}, "angle_unit", "needs angle_unit"),
        ({"format": "cxcywha", "angle_unit": "grad"}, "angle_unit", "deg or rad"),
        ({"format": "opencv", "angle_unit": "rad"}, "angle_unit", "opencv has angle_unit deg"),
        ({"format": "detectron2", "clockwise": True}, "clockwise", "has clockwise false"),
        ({**DEG, "clockwise": "no"}, "clockwise", "true or false"),
        ({**DEG, "angle": "deg"}, "angle", "Unknown field"),
        ({"format": "label_studio", "image_size": [0, 5]}, "image_size", "above 0"),
        ({"format": "label_studio", "image_size": [np.nan, 5]}, "image_size", "above 0"),
        ({"format": "label_studio", "image_size": 640}, "image_size", "width, height"),
    ],
)
def test_a_bad_convention_is_named(name, convention, field, words):
    assert_refused(lambda: CALLS[name][0]([BOX], [BOX], **convention), (field,), words)


MATRIX = partial(rotiou.matrix, a=[BOX], b=[BOX], **DEG)
NMS = partial(rotiou.nms, boxes=[BOX, BOX], scores=[1, 1], **DEG)
MATCH = partial(rotiou.match, a=[BOX], b=[BOX], **DEG)
CONVERT = partial(rotiou.convert, boxes=[BOX], to=QUAD, **DEG)


@pytest.mark.parametrize(
    ("call", "options", "loc", "words"),
    [
        (partial(rotiou.iou, **DEG), {"a": [BOX], "b": [BOX, BOX]}, ("b",), "Expected 1 boxes as in a, got 2"),
        (MATRIX, {"a": BOX}, ("a", 0), r"got one number in boxes of shape \(5,\)"),
        (MATRIX, {"a": None}, ("a",), "list of boxes"),
        (MATRIX, {"a": np.ma.masked_equal([BOX], 4)}, ("a", 0), "finite"),
        (MATRIX, {"metric": "dice"}, ("metric",), "one of iou"),
        (MATRIX, {"enclosure": "circle"}, ("enclosure",), "hull or aabb"),
        (MATRIX, {"min_value": np.nan}, ("min_value",), "finite"),
        (MATRIX, {"b_convention": 8}, ("b_convention",), "or a convention"),
        (MATRIX, {"b_convention": {"format": "yolo"}}, ("b_convention", "image_size"), "relative"),
        (MATRIX, {"b": None, "b_convention": QUAD}, ("b_convention",), "no b"),
        (NMS, {"scores": [1]}, ("scores",), "each of the 2 boxes, got 1"),
        (NMS, {"scores": [1, np.nan]}, ("scores", 1), "finite"),
        (NMS, {"scores": [1, -1], "method": "linear"}, ("scores", 1), "negative"),
        (NMS, {"threshold": 50}, ("threshold",), "from 0 to 1"),
        (NMS, {"method": "fast"}, ("method",), "hard, linear or gaussian"),
        (NMS, {"metric": "giou"}, ("metric",), "iou or ios"),
        (NMS, {"merge": True}, ("merge",), "union or average"),
        (NMS, {"merge": "union", "method": "linear"}, ("merge",), "method hard"),
        (NMS, {"merge": "average", "scores": [1, -1]}, ("scores", 1), "negative"),
        (NMS, {"sigma": 0}, ("sigma",), "above 0"),
        (NMS, {"max_keep": -1}, ("max_keep",), "at least 0"),
        (NMS, {"labels": "ab"}, ("labels",), "Expected a list"),
        (NMS, {"labels": np.array(3)}, ("labels",), "Expected a list"),
        (NMS, {"labels": {"a", "b"}}, ("labels",), "Expected a list"),
        (NMS, {"labels": [0, 0.5]}, ("labels", 1), "string or an integer"),
        (MATCH, {"labels_a": [1]}, ("labels_b",), "both sides"),
        (MATCH, {"labels_a": [1], "labels_b": [None]}, ("labels_b", 0), "string or an integer"),
        (MATCH, {"threshold": -0.1}, ("threshold",), "from 0 to 1"),
        (CONVERT, {"to": {"format": "obb"}}, ("to", "format"), "Name the format"),
        (CONVERT, {"fit": "no"}, ("fit",), "true or false"),
        (CONVERT, {"to": {"format": "yolo_obb", "image_size": [1e-320, 1]}}, ("boxes", 0), "too large"),
    ],
)
def test_a_bad_option_is_named(call, options, loc, words):
    assert_refused(lambda: call(**options), loc, words)


def test_boxes_as_opencv_and_supervision_hold_them(rng):
    cv2, rows = pytest.importorskip("cv2"), np.round(boxes(rng, 20))
    nested = [((x, y), (w, h), angle) for x, y, w, h, angle in rows.tolist()]
    expected = rotiou.matrix(rows, format="opencv")
    for given in nested, [cv2.RotatedRect(*box) for box in nested], [nested[0], *rows[1:]]:
        assert np.array_equal(rotiou.matrix(given, format="opencv"), expected)
    corners = [cv2.boxPoints(box) for box in nested]
    for given in corners, np.array(corners), np.array(corners).tolist(), [one[:, None] for one in corners]:
        for format in "quad", "polygon":
            assert np.abs(rotiou.matrix(given, format=format) - expected).max() < 1e-5


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble, np.array])
def test_numpy_scalars_as_options(kind):
    found = NMS(
        threshold=kind(0.5), sigma=kind(0.5), min_score=kind(0.25), max_keep=np.uint8(5), method=np.str_("hard")
    )
    assert found.keep.tolist() == [0]
    assert len(MATRIX(min_value=kind(0.5)).values) == len(MATCH(threshold=kind(0.5)).matches) == 1


TRIANGLE = [0, 0, 4, 0, 0, 3]
RING = {"type": "Polygon", "coordinates": [[[0, 0], [4, 0], [0, 3], [0, 0]]]}


@pytest.mark.parametrize(
    ("format", "rows", "loc", "words"),
    [
        ("opencv", np.zeros((3, 4, 2)), (0,), r"got the shape \(4, 2\) in boxes of shape \(3, 4, 2\)"),
        ("opencv", rotiou.Outlines.from_flat([0] * 10, [0, 4, 10]), (0,), "5 numbers a box, got 4"),
        ("quad", np.zeros((3, 5, 2)), (0,), "got 5 corners; use the format polygon"),
        ("polygon", [TRIANGLE, [0, 0, 4, 0, 0]], (1,), "an x and a y for each corner, got 5"),
        ("polygon", [TRIANGLE, [0, 0, 4, 0]], (1,), "at least 3 corners"),
        ("polygon", [TRIANGLE, []], (1,), "at least 3 corners"),
        ("polygon", [TRIANGLE, [0, 0, 4, 0, 0, "3"]], (1,), "more than numbers"),
        ("polygon", [TRIANGLE, [0, 0, 4, 0, 0, np.nan]], (1,), "finite"),
        ("polygon", [TRIANGLE, [[0, 0, 0]] * 4], (1,), r"the shape \(4, 3\)"),
        ("polygon", TRIANGLE, (0,), "put a single box in a list"),
        ("polygon", [RING], (0,), "needs the format geojson"),
        ("geojson", RING, (), "a list of geometries, got dict"),
        ("geojson", [RING, TRIANGLE], (1,), "Polygon or MultiPolygon, got list"),
        ("geojson", [RING, {"type": "Point", "coordinates": [0, 0]}], (1,), "got the type 'Point'"),
        ("geojson", [RING, {"type": "Polygon"}], (1, "coordinates"), "list of rings"),
        ("geojson", [RING, {"type": "Polygon", "coordinates": []}], (1,), "at least 3 corners"),
        ("geojson", [RING, {"type": "Polygon", "coordinates": [TRIANGLE]}], (1, "coordinates"), r"\[x, y\]"),
        ("geojson", [RING, RING | {"type": "MultiPolygon"}], (1, "coordinates"), r"\[x, y\]"),
    ],
)
def test_a_refusal_says_what_it_got(format, rows, loc, words):
    assert_refused(lambda: rotiou.matrix(rows, format=format), ("a", *loc), words)
    assert_refused(lambda: rotiou.iou(rows, rows, format=format), ("a", *loc), words)


def test_outlines_are_read_like_a_list():
    with_altitude = {"type": "Polygon", "coordinates": [[[0, 0, 7], [4, 0], [0, 3, 7]]]}
    two = {"type": "MultiPolygon", "coordinates": [RING["coordinates"] * 2, RING["coordinates"]]}
    for format, rows in ("polygon", [TRIANGLE, [1, 2] * 5, [3, 4] * 4]), ("geojson", [RING, two, RING]):
        outlines = rotiou.checked_rows(rows, format)
        assert (len(outlines), outlines[-1], list(outlines)) == (3, rows[-1], rows)
        for which in slice(1, None), slice(2, 1), slice(None, None, -2):
            assert outlines[which].tolist() == rows[which]
        assert outlines[np.array([1, -1, 1])].tolist() == [rows[1], rows[2], rows[1]]
        assert rotiou.concatenate_rows([outlines[1:], outlines[:0], outlines]).tolist() == rows[1:] + rows
    assert rotiou.checked_rows([with_altitude, {"type": "Feature", "geometry": RING}], "geojson").tolist() == [RING] * 2
    assert_refused(lambda: rotiou.checked_rows(outlines, "polygon"), ("boxes", 1), "holes or parts")
    assert_refused(lambda: rotiou.Outlines.from_flat(TRIANGLE, [0, 8]), ("boxes",), "offsets that rise from 0 to 6")


def test_an_error_is_a_value_error_that_reads_well_and_survives_pickling():
    with pytest.raises(ValueError, match=r"^a\[1\]: The width and the height must not be negative$") as caught:
        rotiou.matrix([BOX, [0, 0, -1, 1, 0]], **DEG)
    assert pickle.loads(pickle.dumps(caught.value)).loc == ("a", 1)


def read_only(rows):
    rows = rows.copy()
    rows.flags.writeable = False
    return rows


KINDS = {
    "lists": lambda rows: rows.tolist(),
    "tuples": lambda rows: tuple(map(tuple, rows.tolist())),
    "list_of_rows": list,
    "float32": lambda rows: rows.astype(np.float32),
    "int16": lambda rows: rows.astype(np.int16),
    "big_endian": lambda rows: rows.astype(">f8"),
    "objects": lambda rows: rows.astype(object),
    "column_major": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "reversed": lambda rows: rows[::-1].copy()[::-1],
    "unaligned": lambda rows: np.frombuffer(bytearray(b"\0" + rows.tobytes()), offset=1).reshape(rows.shape),
    "read_only": read_only,
    "float64": np.copy,
}


@pytest.mark.parametrize("name", CALLS)
def test_every_kind_of_array_gives_one_answer_and_is_left_alone(rng, name):
    rows, call = np.round(boxes(rng, 30)), CALLS[name][0]
    expected = plain(call(rows.copy(), rows.copy(), **DEG))
    for kind in KINDS.values():
        given = kind(rows)
        assert plain(call(given, given, **DEG)) == expected
        assert np.array_equal(given, rows)


def test_scores_labels_and_images_are_left_alone(rng):
    rows, scores, labels = boxes(rng, 30), rng.random(30), rng.integers(0, 2, 30)
    images = image(rows.tolist(), rows[::-1].tolist())
    before = scores.tolist(), labels.tolist(), copy.deepcopy(images)
    for method in "hard", "linear", "gaussian":
        kept = rotiou.nms(rows, scores, labels=labels, method=method, **DEG)
        assert plain(rotiou.nms(rows, read_only(scores), labels=read_only(labels), method=method, **DEG)) == plain(kept)
    rotiou.agreement(images, **DEG)
    rotiou.consensus(images, **DEG)
    assert (scores.tolist(), labels.tolist(), images) == before


@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_empty_inputs(rng, convention):
    some = written(boxes(rng, 3), convention)
    for none in [], some[:0]:
        assert rotiou.ciou(none, none, **convention).shape == (0,)
        for a, b in (none, some), (some, none), (none, none):
            assert rotiou.matrix(a, b, metric="giou", **convention).shape == (len(a), len(b))
            for min_value in -1, 0:
                assert plain(rotiou.matrix(a, b, min_value=min_value, **convention)) == [[len(a), len(b)], [], [], []]
            assert rotiou.match(a, b, **convention).unmatched_b == list(range(len(b)))
        assert plain(rotiou.nms(none, [], labels=[], **convention)) == [[], []]
        assert rotiou.find_faults(none, **convention) == []
        for target in CONVENTIONS:
            assert rotiou.convert(none, target, **convention).shape == written([], target).shape
        assert rotiou.agreement(image(none, none), **convention).f1 is None
        assert rotiou.consensus(image(none, none), **convention).images[0].objects == []
