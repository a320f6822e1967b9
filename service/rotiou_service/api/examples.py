"""A working request for each JSON route: shown in the specification, run by tests, and used to warm up."""

from typing import Any

from rotiou.inputs.scoring import METRICS

_PAIR = {"format": "cxcywha", "angle_unit": "deg", "a": [[0, 0, 20, 20, 0]], "b": [[0, 0, 10, 10, 30]]}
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
_MATRIX = {"format": "opencv", "a": _SHIPS[:2], "b": _SHIPS}

EXAMPLES: dict[str, dict[str, Any]] = {
    **{f"/{metric}": _PAIR for metric in METRICS},
    "/loss": {"format": "opencv", "metric": "giou", "a": [_SHIPS[1]], "b": [_SHIPS[0]]},
    "/matrix": _MATRIX,
    "/nms": {"format": "opencv", "boxes": _SHIPS, "scores": [0.9, 0.8, 0.7], "threshold": 0.5},
    "/convert": {"format": "cvat", "boxes": [[300, 160, 500, 240, 30]], "to": {"format": "quad"}},
    "/match": {"format": "opencv", "a": [_SHIPS[0], _SHIPS[2]], "b": [_SHIPS[1]]},
    "/agreement": {"format": "opencv", "images": _IMAGES, "target": 0.8},
    "/consensus": {"format": "opencv", "images": _IMAGES},
    "/batch": {"requests": [{"path": "/giou", "body": _PAIR}, {"path": "/matrix", "body": _MATRIX}]},
}
UPLOAD_EXAMPLE = """echo '0 0 40 0 40 10 0 10 ship 0' > a.txt
echo '2 0 42 0 42 10 2 10 ship 0' > b.txt
curl -s localhost:8000/agreement/files -F 'files=@a.txt;filename=A/P1.txt' -F 'files=@b.txt;filename=B/P1.txt'"""
