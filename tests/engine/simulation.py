"""Simulated labelers, and small random projects."""

import numpy as np


def scene(rng, count):
    """Long objects that do not overlap, as rows of cx, cy, w, h and clockwise degrees."""
    rows = rng.uniform([0, 0, 60, 20, -90], [20, 20, 100, 35, 90], (count, 5))
    rows[:, :2] += 200 * np.column_stack(np.divmod(np.arange(count), 6))
    return rows


def jittered(rng, rows, noise=1.0):
    drawn = rows + rng.normal(size=rows.shape) * noise
    drawn[:, 2:4] = np.abs(drawn[:, 2:4])
    return drawn


def careful_project(rng, labelers="ABCD", images=20, objects=8):
    """Everyone draws every object, a little off, with its right class."""
    project = []
    for index in range(images):
        truth, labels = scene(rng, objects), rng.integers(0, 3, objects)
        annotations = [{"labeler": name, "boxes": jittered(rng, truth), "labels": labels.copy()} for name in labelers]
        project.append({"id": index, "annotations": annotations})
    return project


def annotations_by(project, labeler):
    return [one for image in project for one in image["annotations"] if one["labeler"] == labeler]


def messy_project(rng, on_grid=False, images=6):
    """Crowded boxes with misses, copies, wrong classes, flags, and unseen and empty annotations.

    On the grid, IoUs tie and some annotations are identical.
    """
    project = []
    for index in range(images):
        truth, annotations = rng.uniform([0, 0, 20, 20, 0], [45, 45, 40, 40, 90], (4, 5)), []
        for name in "ABCD":
            if rng.random() < 0.2 and (index or name != "A"):
                continue
            picks = rng.integers(0, 4, rng.integers(0, 6))
            if on_grid:
                rows = rng.integers([0, 0, 2, 2, 0], [3, 2, 4, 4, 2], (len(picks), 5)) * [1, 1, 2, 2, 90]
            else:
                rows = jittered(rng, truth[picks], 3)
            one = {
                "boxes": rows.tolist(),
                "labels": (picks % 2 + (rng.random(len(picks)) < 0.2)).tolist(),
                "ignore": (rng.random(len(picks)) < 0.12).tolist(),
            }
            if on_grid and annotations and rng.random() < 0.3:
                one = annotations[-1]
            annotations.append({**one, "labeler": name, "ids": [f"{name}{at}" for at in range(len(one["boxes"]))]})
        project.append({"id": f"image-{index}", "annotations": annotations})
    return project


def one_image(**drawn):
    """From each labeler's boxes, or their whole annotation."""
    annotations = [
        {"labeler": name, **(one if isinstance(one, dict) else {"boxes": one})} for name, one in drawn.items()
    ]
    return [{"id": "only", "annotations": annotations}]


def with_attributes(rng, project):
    """Each box gets a `state`, which may be left empty, and a `name` that may be mistyped."""
    for one in (one for image in project for one in image["annotations"]):
        count = len(one["boxes"])
        states = rng.choice(["moored", "moving", "sunk", None], count, p=[0.6, 0.2, 0.1, 0.1])
        names = rng.choice(["AURORA", "AURORE", "AUR0RA II", "XXXX"], count, p=[0.7, 0.1, 0.1, 0.1]).tolist()
        one["attributes"] = [{"state": state, "name": name} for state, name in zip(states, names, strict=True)]
    return project
