"""Valid requests that between them take every path through the engine."""

from itertools import product
from pathlib import Path

import httpx
import numpy as np

import rotiou
from benchmarks import workloads
from rotiou import METRICS

HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"


def varied_requests():
    for name, count in product(
        ("opencv", "quad", "xyxy", "label_studio", "yolo_obb", "polygon", "geojson"), (0, 1, 2, 400)
    ):
        convention = {"format": name, "image_size": [1000, 800]}

        def written(rows, convention=convention):
            return rotiou.convert(rows, convention, fit=True, format="opencv").tolist()

        a, b = (written(workloads.boxes(count, 600, seed)) for seed in (1, 2))
        for metric, enclosure in product(METRICS, ("hull", "aabb")):
            if metric == "ciou" and not rotiou.FORMATS[name].width:
                continue
            body = {"a": a, "b": b, "enclosure": enclosure, **convention}
            yield f"/{metric}", body
            yield from (("/matrix", body | {"metric": metric, "min_value": floor}) for floor in (None, 0.1, -0.1))
            if name == "opencv" and metric not in ("iof", "ios"):
                yield "/loss", body | {"metric": metric}
        for method, labels in product(("hard", "gaussian"), (None, np.arange(count) % 3)):
            yield "/nms", {"boxes": a, "scores": np.ones(count), "method": method, "labels": labels, **convention}
        for merge in "union", "average":
            yield (
                "/nms",
                {"boxes": a, "scores": np.ones(count), "metric": "ios", "threshold": 0.2, "merge": merge, **convention},
            )
        yield "/convert", {"boxes": a, "to": {"format": "cvat"}, "fit": True, **convention}
        yield "/match", {"a": a, "b": b, "threshold": 0.05, **convention}
        for labelers in 1, 3:
            images = workloads.project(2, count, labelers)
            for annotation in (annotation for image in images for annotation in image["annotations"]):
                annotation.update(
                    boxes=written(annotation["boxes"]), ignore=np.arange(len(annotation["boxes"])) % 7 == 6
                )
            yield from ((path, {"images": images, **convention}) for path in ("/agreement", "/consensus"))
            rules = {"tolerance": 2, "label_map": {"2": 1}, "label_thresholds": {"0": 0.3}, "min_score": 0.1}
            for at, annotation in enumerate(annotation for image in images for annotation in image["annotations"]):
                annotation["scores"] = np.linspace(0, 1, len(annotation["boxes"]))
                annotation["attributes"] = [{"name": f"A{at}", "moored": at > 1}] * len(annotation["boxes"])
            yield "/consensus", {"images": images, "gold": "labeler-0", **rules, **convention}
            more = {"max_turn": 5, "text_attributes": ["name"], "target": 0.9, "partial_gold": "labeler-0"}
            yield "/agreement", {"images": images, **rules, **more, **convention}
            for protocol in ("dota", "coco", "icdar") if labelers > 1 else ():
                yield (
                    "/evaluate",
                    {"images": images, "gold": "labeler-0", "protocol": protocol, "intervals": True, **convention},
                )
            yield "/agreement", {"images": images, "gold": "labeler-0", **convention}


def varied_uploads():
    """Each is a path, a body, what it accepts and its content type."""
    paths = [path for path in sorted(HARBOUR.rglob("*")) if path.is_file()]
    files = [("files", (str(path.relative_to(HARBOUR)), path.read_bytes())) for path in paths]
    replies = "application/json", "text/html", "application/zip"
    for path, fields, accept in (
        *(("/agreement/files", {}, accept) for accept in replies),
        *(("/consensus/files", {"to": kind}, "") for kind in ("label_studio", "cvat", "coco", "geojson", "yolo_obb")),
        *(("/evaluate/files", {"protocol": "icdar"}, accept) for accept in replies),
    ):
        form = httpx.Request("POST", path, files=files, data=fields)
        yield path, form.read(), accept, form.headers["content-type"]
