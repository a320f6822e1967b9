"""A working request for each route: shown in the specification, run by tests, and used to warm up."""

PAIR = {"format": "cxcywha", "angle_unit": "deg", "a": [[0, 0, 20, 20, 0]], "b": [[0, 0, 10, 10, 30]]}
_SHIPS = [[100, 100, 80, 20, 30], [104, 102, 78, 22, 33], [300, 200, 60, 30, -15]]
_IMAGES = [
    {
        "id": "harbour-1",
        "annotations": [
            {"labeler": "A", "boxes": [_SHIPS[0], _SHIPS[2]], "labels": ["ship", "tug"], "ids": ["17", "18"]},
            {"labeler": "B", "boxes": [_SHIPS[1]], "labels": ["ship"]},
        ],
    },
    {
        "id": "harbour-2",
        "annotations": [
            {"labeler": "A", "boxes": [_SHIPS[2]], "labels": ["tug"]},
            {"labeler": "B", "boxes": [[301, 199, 62, 30, -13]], "labels": ["tug"]},
        ],
    },
]
MATRIX = {"format": "opencv", "a": _SHIPS[:2], "b": _SHIPS}
LOSS = {"format": "opencv", "metric": "giou", "a": [_SHIPS[1]], "b": [_SHIPS[0]]}
NMS = {"format": "opencv", "boxes": _SHIPS, "scores": [0.9, 0.8, 0.7], "threshold": 0.5}
CONVERT = {"format": "cvat", "boxes": [[300, 160, 500, 240, 30]], "to": {"format": "quad"}}
MATCH = {"format": "opencv", "a": [_SHIPS[0], _SHIPS[2]], "b": [_SHIPS[1]]}
AGREEMENT = {"format": "opencv", "images": _IMAGES, "target": 0.8}
CONSENSUS = {"format": "opencv", "images": _IMAGES}
_DETECTIONS = [
    {"labeler": "truth", "boxes": [_SHIPS[0]], "labels": ["ship"]},
    {"labeler": "model", "boxes": _SHIPS[1:], "labels": ["ship", "ship"], "scores": [0.9, 0.4]},
]
EVALUATION = {
    "format": "opencv",
    "images": [{"id": "harbour-1", "annotations": _DETECTIONS}],
    "gold": "truth",
    "protocol": "coco",
}
BATCH = {"requests": [{"path": "/giou", "body": PAIR}, {"path": "/matrix", "body": MATRIX}]}

AGREEMENT_FILES = {"files": {"A/P1.txt": "0 0 40 0 40 10 0 10 ship 0", "B/P1.txt": "2 0 42 0 42 10 2 10 ship 0"}}
CONSENSUS_FILES = AGREEMENT_FILES | {"to": "csv"}
EVALUATION_FILES = {
    "files": {"truth/P1.txt": "0 0 40 0 40 10 0 10 ship 0", "model/Task1_ship.txt": "P1 0.9 2 0 42 0 42 10 2 10"},
    "protocol": "dota",
}
