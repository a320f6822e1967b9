"""Saves a simulated project as each tool would. The geometry is worked out here, without the engine."""

import io
import json
import math
import random
import zipfile

from rotiou_service.exports import ReadOptions, read_uploads

WIDTH, HEIGHT = 1000, 500
CLASSES = ["ship", "Fähre", "storage tank"]
SQUARE = "10 10 50 10 50 50 10 50"


def simulate(labelers=3, images=5, seed=3):
    """By labeler and image, boxes as (class, cx, cy, w, h, degrees clockwise). Nobody draws on the third image."""
    rng = random.Random(seed)
    truth = {
        f"frame_{image:06d}": [
            (rng.choice(CLASSES), 100 + 110 * at, rng.uniform(100, 400), 90, 30, rng.uniform(0, 180))
            for at in range(0 if image == 2 else 8)
        ]
        for image in range(images)
    }
    return {
        f"labeler{at}": {
            image: [(box[0], *(n + rng.gauss(0, 3.5) for n in box[1:])) for box in boxes if rng.random() < 0.9]
            for image, boxes in truth.items()
        }
        for at in range(labelers)
    }


def corners(box):
    _, x, y, w, h, degrees = box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    halves = (-w / 2, -h / 2), (w / 2, -h / 2), (w / 2, h / 2), (-w / 2, h / 2)
    return [[x + u * cos - v * sin, y + u * sin + v * cos] for u, v in halves]


def flat(box, separator=" ", scale=(1, 1)):
    return separator.join(str(n / by) for corner in corners(box) for n, by in zip(corner, scale, strict=True))


def unturned(box):
    _, x, y, w, h, _ = box
    return [x - w / 2, y - h / 2, x + w / 2, y + h / 2]


def region(box):
    (x, y), sizes = corners(box)[0], {"width": 100 * box[3] / WIDTH, "height": 100 * box[4] / HEIGHT}
    return {"x": 100 * x / WIDTH, "y": 100 * y / HEIGHT, **sizes, "rotation": box[5], "rectanglelabels": [box[0]]}


SIZE = {"original_width": WIDTH, "original_height": HEIGHT}


def result(box, id="r", **fields):
    return {"id": id, "type": "rectanglelabels", "to_name": "image", **SIZE, "value": region(box), **fields}


def results(boxes):
    return [result(box, f"r{at}") for at, box in enumerate(boxes)]


def label_studio(work):
    tasks = [
        {
            "id": at,
            "data": {"image": f"/data/upload/4/0a1b2c3d-{image}.jpg"},
            "annotations": [{"result": results(boxes)}],
        }
        for at, (image, boxes) in enumerate(work.items(), 1)
    ]
    return {".json": json.dumps(tasks, indent=1)}


def label_studio_min(work):
    records = [
        {"id": at, "annotation_id": at, "image": f"https://example.com/a/{image}.png?token={at}"}
        | ({"label": [region(box) | SIZE for box in boxes]} if boxes else {})
        for at, (image, boxes) in enumerate(work.items(), 1)
    ]
    return {".json": json.dumps(records)}


def _cvat_box(box, more):
    return '<box {} xtl="{}" ytl="{}" xbr="{}" ybr="{}" rotation="{}"/>\n'.format(more, *unturned(box), box[5] % 360)


def cvat(work):
    images = "".join(
        f'<image name="day/{image}.PNG" width="{WIDTH}" height="{HEIGHT}">\n'
        + "".join(_cvat_box(box, f'label="{box[0]}"') for box in boxes)
        + "</image>\n"
        for image, boxes in work.items()
    )
    return {".xml": f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n{images}</annotations>\n'}


def cvat_video(work):
    size = f"<original_size><width>{WIDTH}</width><height>{HEIGHT}</height></original_size>"
    meta = f"<meta><job><start_frame>0</start_frame><stop_frame>{len(work) - 1}</stop_frame></job>{size}</meta>"
    tracks = "".join(
        f'<track id="{100 * frame + at}" label="{box[0]}">'
        + _cvat_box(box, f'frame="{frame}" outside="0"')
        + _cvat_box(box, f'frame="{frame + 1}" outside="1"')
        + "</track>"
        for frame, boxes in enumerate(work.values())
        for at, box in enumerate(boxes)
    )
    return {".xml": f"<annotations>{meta}{tracks}</annotations>"}


def cvat_rest(work):
    shapes = [
        {
            "type": "rectangle",
            "frame": frame,
            "label_id": CLASSES.index(box[0]),
            "points": unturned(box),
            "rotation": box[5],
        }
        for frame, boxes in enumerate(work.values())
        for box in boxes
    ]
    return {".json": json.dumps({"version": 0, "tags": [], "shapes": shapes, "tracks": []})}


def _coco(work, geometry):
    images = [{"id": at, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT} for at, name in enumerate(work)]
    annotations = [
        {"id": 100 * image + at, "image_id": image, "category_id": CLASSES.index(box[0]) + 1, **geometry(box)}
        for image, boxes in enumerate(work.values())
        for at, box in enumerate(boxes)
    ]
    categories = [{"id": at, "name": name} for at, name in enumerate(CLASSES, 1)]
    return {".json": json.dumps({"images": images, "annotations": annotations, "categories": categories})}


def coco(work):
    return _coco(work, lambda box: {"bbox": [*unturned(box)[:2], *box[3:5]], "attributes": {"rotation": box[5]}})


def coco_detectron2(work):
    return _coco(work, lambda box: {"bbox": [*box[1:5], -box[5]]})


def coco_outlines(work):
    return _coco(work, lambda box: {"bbox": [0, 0, 9, 9], "segmentation": [list(map(float, flat(box).split()))]})


def _lines(work, line, name="/{}.txt"):
    return {name.format(image): "".join(f"{line(box)}\n" for box in boxes) for image, boxes in work.items()}


def dota(work):
    return _lines(work, lambda box: f"{flat(box)} {box[0]} 0")


def dota_detections(work):
    return {
        f"/Task1_{name}.txt": "".join(
            f"{image} 0.9 {flat(box)}\n" for image, boxes in work.items() for box in boxes if box[0] == name
        )
        for name in CLASSES
    }


def yolo_obb(work):
    return _lines(work, lambda box: f"{CLASSES.index(box[0])} {flat(box, ' ', (WIDTH, HEIGHT))}", "/labels/{}.txt")


def icdar(work):
    return _lines(work, lambda box: f"{flat(box, ',')},Pier 4, north", "/gt_{}.txt")


def rolabelimg(work):
    numbers = "<cx>{}</cx><cy>{}</cy><w>{}</w><h>{}</h><angle>{}</angle>"
    shape = "<object><name>{}</name><robndbox>" + numbers + "</robndbox></object>\n"
    return {
        f"/{image}.xml": f"<annotation><filename>{image}</filename>\n"
        + "".join(shape.format(*box[:5], math.radians(box[5])) for box in boxes)
        + "</annotation>"
        for image, boxes in work.items()
    }


def labelme(work):
    def shape(box):
        return {"label": box[0], "points": corners(box), "shape_type": "rotation", "direction": math.radians(box[5])}

    return {
        f"/{image}.json": json.dumps({"imagePath": f"..\\images\\{image}.jpg", "shapes": list(map(shape, boxes))})
        for image, boxes in work.items()
    }


def geojson(work):
    def feature(box):
        ring = [*corners(box), corners(box)[0]]
        return {
            "type": "Feature",
            "properties": {"class": box[0]},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }

    return {
        f"/{image}.geojson": json.dumps({"type": "FeatureCollection", "features": list(map(feature, boxes))})
        for image, boxes in work.items()
    }


def datumaro(work):
    def shape(box):
        geometry = {"bbox": [*unturned(box)[:2], *box[3:5]], "attributes": {"rotation": box[5]}}
        return {"type": "bbox", "label_id": CLASSES.index(box[0]), **geometry}

    items = [{"id": image, "annotations": list(map(shape, boxes))} for image, boxes in work.items()]
    labels = [{"name": name} for name in CLASSES]
    return {".json": json.dumps({"categories": {"label": {"labels": labels}}, "items": items})}


def table(work):
    rows = (f"{image}.jpg,{','.join(map(str, box))}\n" for image, boxes in work.items() for box in boxes or [[""] * 6])
    return {".csv": "image,label,cx,cy,w,h,angle_deg\n" + "".join(rows)}


KINDS = [label_studio, label_studio_min, cvat, cvat_video, cvat_rest, coco, coco_detectron2, coco_outlines]
KINDS += [dota, dota_detections, yolo_obb, rolabelimg, labelme, geojson, datumaro, table]
SETTLED = {"coco_format": "detectron2", "class_names": ",".join(CLASSES), "image_size": f"{WIDTH}x{HEIGHT}"}


def saved(project, *kinds):
    """Each file's text by its name. The labelers take turns at the kinds."""
    return {
        labeler + ending: text
        for at, (labeler, work) in enumerate(project.items())
        for ending, text in kinds[at % len(kinds)](work).items()
    }


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), method)
    return buffer.getvalue()


def write(folder, files):
    """Returns the paths at the top of the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return sorted({folder / name.split("/")[0] for name in files})


def read(files, max_bytes=1 << 30, max_boxes=10**6, **options):
    uploads = [(name, as_bytes(content)) for name, content in files.items()]
    return read_uploads(uploads, ReadOptions(**options), max_bytes, max_boxes)


def annotations(project):
    """By (image, labeler)."""
    return {(image["id"], one["labeler"]): one for image in project.images for one in image["annotations"]}


def counts(project):
    return {key: len(one["boxes"]) for key, one in annotations(project).items()}


def only(project):
    (annotation,) = annotations(project).values()
    return annotation
