"""A pair has one value, to the last bit, by whichever path it is reached."""

import tracemalloc

import numpy as np
import pytest

import rotiou
from tests.engine.writing import DEG, QUAD, SCORES, name_of, written
from tests.families import FAMILIES, boxes, moved

both_shapes = pytest.mark.parametrize("convention", [DEG, QUAD], ids=name_of)


def mixed_sizes(rng):
    a, b = boxes(rng, 300, 30_000), boxes(rng, 270, 30_000)
    a[::40, 2:4] *= 1000
    b[::30, 2:4] *= 1000
    b[1::7, 2:4] = 0
    return a, b


def far_clusters(rng):
    a, b = boxes(rng, 300, 600), boxes(rng, 270, 600)
    for rows in a, b:
        rows[:, :2] += rng.choice([0, 1e6, -1e12, 3e15], (len(rows), 1))
    return a, b


def hard_and_scattered(rng):
    a, b = map(np.vstack, zip(*(family(rng, 25) for family in FAMILIES.values()), strict=True))
    shift = np.pad(rng.integers(0, 3000, (len(a), 2)), ((0, 0), (0, 3)))
    return a + shift, b + shift


LAYOUTS = {
    "small": lambda rng: (boxes(rng, 13, 200), boxes(rng, 9, 200)),
    "crowded": lambda rng: (boxes(rng, 70, 30), boxes(rng, 517, 30)),
    "culled": lambda rng: (boxes(rng, 300, 1024), boxes(rng, 270, 1024)),
    "one_row": lambda rng: (boxes(rng, 1, 500), boxes(rng, 9000, 1024)),
    "one_column": lambda rng: (boxes(rng, 9000, 1024), boxes(rng, 1, 500)),
    "narrow": lambda rng: (boxes(rng, 15_000, 1024), boxes(rng, 7, 1024)),
    "some_long_rows": lambda rng: (boxes(rng, 30, 500), boxes(rng, 3000, 500)),
    "mixed_sizes": mixed_sizes,
    "far_clusters": far_clusters,
    "hard": hard_and_scattered,
    # Whole vectors are scored in the result itself, and partial ones beside it.
    **{
        f"{width}_wide_in_{side}": lambda rng, width=width, side=side: (boxes(rng, 40, side), boxes(rng, width, side))
        for width in (7, 8, 9, 247, 248, 249, 256, 496, 501)
        for side in (30, 3000)
    },
}


def assert_sparse_is_filtered(sparse, dense, min_value):
    rows, cols = np.nonzero(dense > (min_value + 1e-9 if min_value else 0))
    assert sparse.shape == dense.shape
    for found, expected in zip(sparse[1:], (rows, cols, dense[rows, cols]), strict=True):
        assert np.array_equal(found, expected)


@both_shapes
@pytest.mark.parametrize("layout", LAYOUTS)
def test_pairs_dense_and_sparse_agree_to_the_last_bit(rng, layout, convention):
    a, b = (written(rows, convention) for rows in LAYOUTS[layout](rng))
    every_a, every_b = np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))
    for options in SCORES.values():
        dense = rotiou.matrix(a, b, **options, **convention)
        assert np.array_equal(dense.ravel(), rotiou.pairwise(every_a, every_b, **options, **convention))
        for min_value in -0.4, 0, 0.3:
            sparse = rotiou.matrix(a, b, min_value=min_value, **options, **convention)
            assert_sparse_is_filtered(sparse, dense, min_value)


@both_shapes
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("share", [1e-6, 0.1, 0.499, 0.5, 0.9])
def test_a_box_that_covers_just_enough_of_one_end_is_found(rng, share, scale, convention):
    a = boxes(rng, 400, 1e5)
    a[:, 4] = rng.integers(0, 4, 400) * 90 + rng.choice([0, 1e-3, 1, 45], 400)
    b = moved(a, a[:, 2] * (1 - share) / 2, 0)
    b[:, 2] *= share
    a, b = (written(rows * [scale, scale, scale, scale, 1], convention) for rows in (a, b))
    for metric in "iou", "iof":
        found = rotiou.matrix(a, b, metric=metric, min_value=share - 1e-8, **convention)
        assert (found.rows == found.cols).sum() == 400


@both_shapes
def test_position_and_batch_change_no_bit(rng, convention):
    a, b = written(boxes(rng, 600), convention), written(boxes(rng, 600), convention)
    for options in SCORES.values():
        whole = rotiou.pairwise(a, b, **options, **convention)
        for count in 1, 2, 7, 8, 9, 247, 248, 249, 600:
            some = rng.permutation(600)[:count]
            assert np.array_equal(rotiou.pairwise(a[some], b[some], **options, **convention), whole[some])


@pytest.mark.parametrize("spread", [30, 1500])
def test_the_thread_count_changes_no_bit(rng, set_threads, spread):
    square, long = boxes(rng, 900, spread), boxes(rng, 120_000, spread * 30)

    def results():
        return [
            rotiou.matrix(square, metric="giou", **DEG),
            *rotiou.matrix(square, min_value=0.2, **DEG)[1:],
            *rotiou.matrix(long, square[:20], min_value=0, **DEG)[1:],
            rotiou.ciou(long, long[::-1], **DEG),
        ]

    set_threads(1)
    expected = results()
    for threads in 2, 7:
        set_threads(threads)
        assert all(map(np.array_equal, results(), expected, strict=True))


def test_b_defaults_to_a(rng):
    a = boxes(rng, 200, 900)
    assert np.array_equal(rotiou.matrix(a, **DEG), rotiou.matrix(a, a.copy(), **DEG))


def test_a_cell_exactly_at_min_value_is_left_out():
    a, b = [[0, 0, 0.3, 0.1, 17]], [[0, 0, 0.1, 0.1, 17], [0, 0, 0.11, 0.1, 17]]
    assert rotiou.matrix(a, b, min_value=1 / 3, **DEG).cols.tolist() == [1]


def test_sparse_matrices_nms_and_matching_hold_no_dense_matrix(rng):
    a = boxes(rng, 100_000, 50_000)
    a[0, 2:4] = 50_000
    calls = (
        lambda rows: rotiou.matrix(rows, min_value=0, **DEG).values,
        lambda rows: rotiou.nms(rows, np.arange(len(rows)), **DEG).keep,
        lambda rows: rotiou.match(rows, rows, **DEG).matches,
    )
    for call in calls:
        call(a[:2000])
        tracemalloc.start()
        try:
            with rotiou.Budget(work=2000 * len(a)):
                assert len(call(a)) > 0.9 * len(a)
            assert tracemalloc.get_traced_memory()[1] < 1000 * len(a)
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("threads", [1, 3])
def test_searches_in_the_order_of_their_places_change_nothing(rng, monkeypatch, set_threads, threads):
    set_threads(threads)
    a, b, labels = boxes(rng, 9000, 3000), boxes(rng, 8000, 3000), rng.integers(0, 3, 9000)

    def results():
        cells = (rotiou.matrix(a, other, min_value=0.1, **DEG) for other in (b, None))
        return [[column.tolist() for column in one[1:]] for one in cells], rotiou.match(
            a, b, 0.1, labels_a=labels, labels_b=labels[:8000], **DEG
        )

    expected = results()
    monkeypatch.setattr("rotiou.cpu.join.FAR_FROM_CACHE", 100)
    assert results() == expected


def test_a_large_sparse_matrix_is_not_held_twice(monkeypatch):
    rng = np.random.default_rng(0)
    a, b = (rng.uniform((0, 0, 20, 20, 0), (1024, 1024, 100, 100, 180), (8000, 5)) for _ in "ab")
    monkeypatch.setattr("rotiou.cpu.join.FAR_FROM_CACHE", 100)
    rotiou.matrix(a, b, min_value=0, **DEG)
    tracemalloc.start()
    try:
        cells = rotiou.matrix(a, b, min_value=0, **DEG)
        assert tracemalloc.get_traced_memory()[1] < 2 * sum(column.nbytes for column in cells[1:])
    finally:
        tracemalloc.stop()
