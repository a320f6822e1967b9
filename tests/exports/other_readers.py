"""Prints what Datumaro or supervision reads from a file that we wrote. It runs in an environment that has them."""

import json
import math
import sys
from pathlib import Path

import datumaro
import supervision
from PIL import Image


def corners(box):
    """Datumaro keeps a box's rotation as an attribute."""
    x, y, w, h = box.get_bbox()
    angle = math.radians(box.attributes.get("rotation", 0))
    halves = (-w / 2, -h / 2), (w / 2, -h / 2), (w / 2, h / 2), (-w / 2, h / 2)
    turned = ((u * math.cos(angle) - v * math.sin(angle), u * math.sin(angle) + v * math.cos(angle)) for u, v in halves)
    return [[x + w / 2 + u, y + h / 2 + v] for u, v in turned]


def by_datumaro(path, format):
    dataset = datumaro.Dataset.import_from(str(path), format)
    names = dataset.categories()[datumaro.AnnotationType.label]

    def shape(one):
        points = corners(one) if isinstance(one, datumaro.Bbox) else one.as_polygon()
        review = one.attributes["difficulty"] == 1 if format == "dota" else one.attributes["review"]
        return {"label": names[one.label].name, "points": points, "review": review}

    # A COCO annotation gives both its outline and the upright box around that.
    kinds = datumaro.Polygon if format == "coco_instances" else datumaro.Annotation
    return {
        item.id: [shape(one) for one in sorted(item.annotations, key=lambda one: one.id) if isinstance(one, kinds)]
        for item in dataset
    }


def by_supervision(folder):
    dataset = supervision.DetectionDataset.from_yolo(
        str(folder / "images"), str(folder / "labels"), str(folder / "data.yaml"), is_obb=True
    )
    return {
        Path(path).stem: [
            {"label": dataset.classes[label], "points": points.tolist()}
            for label, points in zip(found.class_id, found.data["xyxyxyxy"], strict=True)
        ]
        if len(found)
        else []
        for path, found in dataset.annotations.items()
    }


def add_pictures(labels, folder):
    folder.mkdir(parents=True)
    for path in labels.glob("*.txt"):
        Image.new("RGB", (1000, 500)).save(folder / f"{path.stem}.png")


def main(root):
    for folder in "yolo_obb", "dota/train", "cvat", "coco":
        add_pictures(root / "yolo_obb/labels", root / folder / "images")
    found = {
        "cvat": by_datumaro(root / "cvat/default.xml", "cvat"),
        "coco": by_datumaro(root / "coco/annotations/instances_default.json", "coco_instances"),
        "dota": by_datumaro(root / "dota", "dota"),
        "yolo_obb": by_supervision(root / "yolo_obb"),
    }
    print(json.dumps(found, default=float))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
