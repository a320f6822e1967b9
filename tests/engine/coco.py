"""A project of a `truth` and a `model` as COCO's programs take it, and their figures."""

import contextlib
import io

import numpy as np

FIGURES = "map", "map50", "map75", "map_small", "map_medium", "map_large"


def as_coco(images, rotated):
    """The truth and the results. Rotated boxes are in the format `opencv`, and upright ones in `xywh`."""
    drawn = {"truth": [], "model": []}
    for index, image in enumerate(images):
        for one in image["annotations"]:
            for at, box in enumerate(np.asarray(one["boxes"]).tolist()):
                entry = {"id": len(drawn[one["labeler"]]) + 1, "image_id": index, "category_id": int(one["labels"][at])}
                entry |= {
                    "bbox": box[:4],
                    "area": box[2] * box[3],
                    "iscrowd": int("ignore" in one and one["ignore"][at]),
                }
                entry |= {"obb": [*box[:4], np.radians(box[4])]} if rotated else {}
                drawn[one["labeler"]].append(entry | ({"score": float(one["scores"][at])} if "scores" in one else {}))
    classes = sorted({entry["category_id"] for entries in drawn.values() for entry in entries})
    listed = [
        {"id": index, "width": 10_000, "height": 10_000, "file_name": f"{index}.png"} for index in range(len(images))
    ]
    truth = {"info": {}, "images": listed, "categories": [{"id": c, "name": str(c)} for c in classes]}
    return truth | {"annotations": drawn["truth"]}, drawn["model"]


def figures_of(evaluator, max_detections):
    """FIGURES, from a COCOeval that has not run."""
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator.params.maxDets = [max_detections]
        evaluator.evaluate()
        evaluator.accumulate()
    table = np.asarray(evaluator.eval["precision"])[..., 0]
    parts = table[..., 0], table[0, ..., 0], table[5, ..., 0], table[..., 1], table[..., 2], table[..., 3]
    return [part[part >= 0].mean() if (part >= 0).any() else None for part in parts]
