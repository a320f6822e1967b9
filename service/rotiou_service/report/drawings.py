"""Every labeler's boxes as flat columns, image by image in the report's order."""

from base64 import b64encode
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

import rotiou
from rotiou.inputs.arrays import Floats, Ints, Name, as_name, as_names
from rotiou.review.given import Images
from rotiou_service.report.tables import indices, starts

Annotation = Mapping[str, Any]

# Corners are packed in 16 bits unless that would leave a box fewer steps across than this.
_FEWEST_STEPS = 16


def _corners(drawn: list[Annotation], format: str) -> Floats:
    """An (N, 4, 2) array."""
    if not drawn:
        return np.empty((0, 4, 2))
    rows = np.concatenate([np.asarray(one["boxes"], np.float64) for one in drawn])
    # A server's budget has paid for these boxes already.
    with rotiou.Budget():
        return rotiou.convert(rows, {"format": "quad"}, format=format).reshape(-1, 4, 2)


def _packed(corners: Floats, first_box: Ints) -> dict[str, Any]:
    """Corners as whole steps across the bounds of their image's boxes, so that scale and offset cost no precision."""
    counts = np.diff(first_box)
    low, span, used = np.zeros((len(counts), 2)), np.zeros((len(counts), 2)), counts > 0
    box_low, box_high = np.minimum.reduce(corners, axis=1), np.maximum.reduce(corners, axis=1)
    low[used] = np.minimum.reduceat(box_low, first_box[:-1][used])
    span[used] = np.maximum.reduceat(box_high, first_box[:-1][used]) - low[used]
    unit = np.repeat(np.where(span > 0, span, 1), counts, axis=0)
    share = (box_high - box_low) / unit
    width = 4 if np.any((share > 0) & (share < _FEWEST_STEPS / 2**16)) else 2
    steps = corners - np.repeat(low, counts, axis=0)[:, None]
    steps /= unit[:, None]
    steps *= 256**width - 1
    return {
        "bounds": np.hstack((low, span)).tolist(),
        "corner_bytes": width,
        "corners": b64encode(np.rint(steps, out=steps).astype(f"<u{width}").tobytes()).decode(),
    }


def _label_codes(drawn: list[Annotation], report: rotiou.Agreement) -> list[int] | None:
    if not drawn or drawn[0].get("labels") is None:
        return None
    labels = chain.from_iterable(as_names(one["labels"], ()) for one in drawn)
    return list(map(indices(one.label for one in report.labels).__getitem__, labels))


def _ids(ids: Any) -> list[str] | None:
    return None if ids is None else list(map(str, as_names(ids, ())))


def _flagged(flags: Any) -> list[int]:
    return [] if flags is None else np.flatnonzero(flags).tolist()


def _size(size: Any) -> list[float] | None:
    return None if size is None else [float(side) for side in size]


def drawing_columns(report: rotiou.Agreement, images: Images, format: str) -> dict[str, Any]:
    by_id: dict[Name, Mapping[str, Any]] = {as_name(image["id"], ()): image for image in images}
    ordered = [by_id[one.id] for one in report.images]
    annotations = [one for image in ordered for one in image["annotations"]]
    drawn = [one for one in annotations if len(one["boxes"])]
    first_annotation = starts(len(image["annotations"]) for image in ordered)
    first_box = starts(len(one["boxes"]) for one in annotations)
    labeler_index = indices(one.labeler for one in report.labelers)
    return {
        "scenes": _packed(_corners(drawn, format), np.array(first_box)[first_annotation])
        | {
            "size": [_size(image.get("image_size")) for image in ordered],
            "first_annotation": first_annotation,
            "labeler": [labeler_index[as_name(one["labeler"], ())] for one in annotations],
            "first_box": first_box,
            "ids": [_ids(one.get("ids")) for one in annotations],
            "ignored": [_flagged(one.get("ignore")) for one in annotations],
            "label": _label_codes(drawn, report),
        }
    }
