"""Seeded inputs. Rows are cx, cy, w, h and clockwise degrees: the format `opencv`."""

from itertools import zip_longest

import numpy as np

CROWDED, SCENE, AERIAL = 30, 1024, 8000
SCORES = [("iou", None), ("iof", None), *((m, e) for m in ("giou", "diou", "ciou") for e in ("hull", "aabb"))]


def boxes(count, side, seed=0):
    return np.random.default_rng(seed).uniform([0, 0, 20, 20, -90], [side, side, 100, 100, 90], (count, 5))


def at_density(count, side_for_1000, seed=0):
    return boxes(count, side_for_1000 * (count / 1000) ** 0.5, seed)


def jittered(rows, rng, amount=1.0):
    out = rows.copy()
    out[:, :2] += rng.normal(0, 3 * amount, (len(rows), 2))
    out[:, 2:4] *= np.exp(rng.normal(0, 0.06 * amount, (len(rows), 2)))
    out[:, 4] += rng.normal(0, 4 * amount, len(rows))
    return out


def redrawn(count, seed=0):
    """Boxes as dense as a scene's, and a jittered copy of each in another order."""
    rows, rng = at_density(count, SCENE, seed), np.random.default_rng(seed + 1000)
    return rows, rng.permutation(jittered(rows, rng))


def detections(count, seed=0):
    """Twenty jittered copies of each object, 500 objects to a 2048 square, in no order; and their scores."""
    rng = np.random.default_rng(seed + 1000)
    objects = boxes(count // 20, 2048 * (count / 10_000) ** 0.5, seed)
    return rng.permutation(jittered(np.repeat(objects, 20, axis=0), rng)), rng.uniform(0.05, 1, count)


def project(images=200, objects=30, labelers=3, classes=3, seed=0, side=SCENE):
    """Scenes drawn by simulated labelers, who jitter each box, miss 5% of them and give 5% a wrong class."""
    rng = np.random.default_rng(seed)
    scenes = []
    for image in range(images):
        truth, labels = boxes(objects, side, rng), rng.integers(classes, size=objects)
        annotations = []
        for labeler in range(labelers):
            seen = rng.permutation(np.flatnonzero(rng.random(objects) > 0.05))
            wrong = (rng.random(objects) < 0.05) * rng.integers(1, max(2, classes), size=objects)
            given = ((labels + wrong) % classes)[seen]
            annotations.append({"labeler": f"labeler-{labeler}", "boxes": jittered(truth, rng)[seen], "labels": given})
        scenes.append({"id": f"image-{image}", "annotations": annotations})
    return scenes


def columns(images):
    """The same project as an Arrow table, with a row for each box and for each empty annotation."""
    import pyarrow

    table = {name: [] for name in ("image", "labeler", "box", "label", "score")}
    for image in images:
        for one in image["annotations"]:
            drawn = list(zip_longest(one["boxes"], one["labels"], one.get("scores", ()))) or [(None, None, None)]
            for row in drawn:
                for column, value in zip(table.values(), (image["id"], one["labeler"], *row), strict=True):
                    column.append(value)
    return pyarrow.table({name: column for name, column in table.items() if any(v is not None for v in column)})


def harbour(count, seed=0):
    """Long diagonal boxes side by side in rows of 100, whose upright bounds overlap far more than they do."""
    rng = np.random.default_rng(seed)
    berth, row = np.arange(count) % 100, np.arange(count) // 100
    along, across = row * 330.0 + rng.normal(0, 5, count), berth * 14.0 + rng.normal(0, 1, count)
    x, y = (along - across) / 2**0.5, (along + across) / 2**0.5
    return np.column_stack([x, y, np.full(count, 300.0), np.full(count, 12.0), rng.normal(45, 0.3, count)])


def with_huge(rows, count=10, seed=0):
    """The same boxes, a few of them as large as the whole scene."""
    out = rows.copy()
    chosen = np.random.default_rng(seed).choice(len(rows), count, replace=False)
    out[chosen, 2:4] *= np.ptp(rows[:, 0]) / 60
    return out


def far_clusters(rows, clusters=5, reach=1e9, seed=0):
    """The same boxes, with strips of the scene moved far apart."""
    out = rows.copy()
    strip = np.minimum((rows[:, 0] - rows[:, 0].min()) / np.ptp(rows[:, 0]) * clusters, clusters - 1).astype(int)
    out[:, :2] += np.random.default_rng(seed).uniform(0, reach, (clusters, 2))[strip]
    return out


def detector(images=458, truths=29_000, detections=150_000, classes=15, seed=0):
    """A validation set with heavy-tailed counts, and a simulated model: a good detection of most objects, poorer
    copies, some wrong classes, and low scores on the background."""
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(0, 1.4, images)
    scenes = []
    for image, count in enumerate(1 + rng.multinomial(truths - images, weights / weights.sum())):
        side, found = 1024 * max(1, count / 200) ** 0.5, round(count * detections / truths)
        truth, labels = boxes(count, side, rng), rng.choice(rng.integers(classes, size=3), count)
        source = rng.integers(count, size=found)
        source[:count] = np.where(rng.random(count) < 0.9, np.arange(count), source[:count])
        quality = np.where(np.arange(found) < count, rng.beta(5, 2, found), rng.beta(1, 5, found))
        rows, given = jittered(truth[source], rng), labels[source]
        rows[count:] = jittered(rows[count:], rng, 3)
        stray = (np.arange(found) >= count) & (rng.random(found) < 0.5)
        rows[stray] = boxes(stray.sum(), side, rng)
        given = np.where(stray | (rng.random(found) < 0.05), rng.integers(classes, size=found), given)
        annotations = [
            {"labeler": "truth", "boxes": truth, "labels": labels},
            {"labeler": "model", "boxes": rows, "labels": given, "scores": quality},
        ]
        scenes.append({"id": image, "annotations": annotations})
    return scenes
