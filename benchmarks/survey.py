"""Every operation through the library and over HTTP, at a small, a usual and ten times the usual size.

Each cell is a time and, in brackets, that time over its floor. The rows are ranked by that gap at the largest size.
"""

import pickle
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import product
from typing import get_args

import numpy as np
import orjson

import rotiou
from benchmarks import workloads
from benchmarks.load import as_json, exchange, with_added_memory
from benchmarks.polygons import on_circle
from benchmarks.timing import in_turns, peak_memory, ranked
from benchmarks.workloads import CROWDED, SCENE, at_density, boxes
from rotiou import collector_paused
from tests.serving import running_server

ROWS, SIDES, IMAGES = (20, 10_000, 100_000), (30, 316, 1000), (2, 200, 2000)


def outlined(rows):
    """A concave outline of 16 corners in each box."""
    turns = np.radians(rows[:, 4:]) + np.linspace(0, 2 * np.pi, 16, endpoint=False)
    radii = rows[:, 2:4].mean(axis=1, keepdims=True) * (0.45 + 0.1 * np.sin(np.arange(16) * 1.2))
    return rows[:, None, :2] + on_circle(turns, radii)


def written(format, **sides):
    if format == "polygon":
        return {name: outlined(rows) for name, rows in sides.items()}
    return {name: rotiou.convert(rows, {"format": format}, format="opencv") for name, rows in sides.items()}


def scored(layout, format, metric, enclosure, count):
    draw, side = {"pairs": (boxes, CROWDED), "dense": (boxes, SCENE), "sparse": (at_density, SCENE)}[layout]
    body = {"format": format, "enclosure": enclosure, **written(format, a=draw(count, side, 1), b=draw(count, side, 2))}
    if layout == "pairs":
        return f"/{metric}", body
    return "/matrix", body | {"metric": metric, "min_value": 0.1 if layout == "sparse" else None}


def nms(format, options, count):
    rows, scores = workloads.detections(count)
    return "/nms", {"format": format, **written(format, boxes=rows), "scores": scores, **options}


def match(format, count):
    a, b = workloads.redrawn(count)
    return "/match", {"format": format, **written(format, a=a, b=b)}


def convert(format, to, count):
    return "/convert", {
        "format": format,
        **written(format, boxes=boxes(count, SCENE)),
        "to": {"format": to},
        "fit": True,
    }


def loss(metric, count):
    return "/loss", scored("pairs", "opencv", metric, None, count)[1] | {"metric": metric}


def review(path, format, options, count):
    images = workloads.project(count)
    for one in (one for image in images for one in image["annotations"]):
        if "text_attributes" in options:
            one["attributes"] = [{"moored": x > 500, "name": f"hull {x // 20}"} for x in one["boxes"][:, 0].tolist()]
        one |= written(format, boxes=one["boxes"])
    return path, {"format": format, "images": images, **options}


def evaluation(format, protocol, count):
    images = workloads.detector(count, 15 * count, 75 * count)
    for one in (one for image in images for one in image["annotations"]):
        one |= written(format, boxes=one["boxes"])
    return "/evaluate", {"format": format, "images": images, "gold": "truth", "protocol": protocol}


def batch(count):
    path, body = scored("dense", "opencv", "iou", None, 30)
    return "/batch", {"requests": [{"path": path, "body": body}] * count}


def cases():
    """Each one's name, its sizes, and a function from a size to a path and a body."""
    for shape, format in ("rectangles", "opencv"), ("quads", "quad"), ("polygons", "polygon"):
        # Fewer outlines, for about as many numbers.
        rows, images = ((20, 2000, 20_000), (2, 40, 400)) if format == "polygon" else (ROWS, IMAGES)
        for layout, sizes in ("pairs", rows), ("dense", SIDES), ("sparse", rows):
            for score in (one for one in workloads.SCORES if (format, one[0]) != ("polygon", "ciou")):
                yield ", ".join(filter(None, (layout, shape, *score))), sizes, partial(scored, layout, format, *score)
        for method in "hard", "linear", "gaussian":
            yield f"nms, {shape}, {method}", rows, partial(nms, format, {"method": method})
        for merge in "union", "average":
            yield f"tiles, {shape}, {merge}", rows, partial(nms, format, {"metric": "ios", "merge": merge})
        yield f"match, {shape}", rows, partial(match, format)
        for name, (rule, options) in product(("agreement", "consensus"), (("", {}), (", tolerance", {"tolerance": 5}))):
            yield f"{name}, {shape}{rule}", images, partial(review, f"/{name}", format, options)
        for protocol in get_args(rotiou.Protocol):
            yield f"evaluate, {shape}, {protocol}", images, partial(evaluation, format, protocol)
    for format, to in ("opencv", "quad"), ("opencv", "cvat"), ("opencv", "xyxy"), ("quad", "opencv"):
        yield f"convert, {format} to {to}", ROWS, partial(convert, format, to)
    for metric in "iou", "giou", "diou", "ciou":
        yield f"loss, {metric}", ROWS, partial(loss, metric)
    for name, options in ("attributes", {"text_attributes": ["name"]}), ("verdicts", {"target": 0.8, "max_turn": 10}):
        yield f"agreement, {name}", IMAGES, partial(review, "/agreement", "opencv", options)
    yield "batch", (3, 100, 1000), batch


def in_library(path, body):
    """The floor is a copy of the input and of the result, by pickling."""
    options = {name: value for name, value in body.items() if name not in ("a", "b")}
    call = partial(getattr(rotiou, path[1:]), *(body[side] for side in "ab" if side in body), **options)
    both = body, call()
    return *in_turns(call, lambda: pickle.dumps(both, protocol=5), seconds=0.1, rounds=3), peak_memory(call)


def over_http(running, path, body):
    """The floor is a health check, with a bare parse of the body and a bare write of the reply. None if refused."""
    with closing(HTTPConnection("127.0.0.1", running.port)) as connection:
        data = as_json(body)
        call = partial(exchange, connection, path, data)
        (status, text), added = with_added_memory(running, call)
        if status == 413:
            return None
        if status != 200:
            raise SystemExit(f"{path}: {text[:500]}")
        reply = orjson.loads(text)

        @collector_paused()
        def floor():
            return exchange(connection, "/healthz"), orjson.loads(data), orjson.dumps(reply)

        return *in_turns(call, floor, seconds=0.1, rounds=3), added


def main():
    rotiou.set_threads(1)
    library = ((name, [in_library(*make(n)) for n in sizes]) for name, sizes, make in cases() if name != "batch")
    ranked("Survey of the library, 1 thread", library)
    rotiou.set_threads(None)
    with running_server(workers=1, threads=1) as running:
        http = ((name, [over_http(running, *make(n)) for n in sizes]) for name, sizes, make in cases())
        ranked("Survey over HTTP, 1 thread", http)
