"""Small inputs for the pages."""

import struct
import zlib

import numpy as np

BOX = [300, 200, 120, 40, 30]
HOSTILE = [
    "</script><script>window.ran = 1</script>",
    '"><img src=x onerror="window.ran = 1">',
    "<!--<script>",
    "$data ${script} \\u003c & 船 \u2028",
]


def image(name, size=None, **boxes):
    annotations = [{"labeler": labeler, "boxes": rows} for labeler, rows in boxes.items()]
    return {"id": name, "annotations": annotations} | ({} if size is None else {"image_size": size})


def labelled(name, **labels):
    """An image on which each labeler drew BOX, with that class."""
    annotations = [{"labeler": labeler, "boxes": [BOX], "labels": [label]} for labeler, label in labels.items()]
    return {"id": name, "annotations": annotations, "image_size": [900, 600]}


def simulated(count, labelers=("A", "B", "C"), classes=("ship", "buoy", "pier"), objects=5):
    """Simulated labelers, of whom the last draws too large and mixes classes up."""
    rng, images = np.random.default_rng(7), []
    for index in range(count):
        truth = rng.uniform([80, 80, 60, 25, 0], [820, 520, 140, 50, 180], (objects, 5))
        labels, annotations = rng.choice(classes, objects), []
        for labeler in labelers:
            boxes, named, seen = truth + rng.normal(0, 1.5, truth.shape), labels.copy(), rng.random(objects) > 0.1
            if labeler == labelers[-1]:
                boxes[:, 2:4] *= 1.25
                named[0] = rng.choice(classes)
            annotations.append({"labeler": labeler, "boxes": boxes[seen], "labels": named[seen]})
        images.append({"id": f"scene-{index}", "image_size": [900, 600], "annotations": annotations})
    return images


def png(width, height, grey=128):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes([grey]) * width) * height))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def write_files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
