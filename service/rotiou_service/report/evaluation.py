"""A detector's report: its figures, its curves, and its suspects on their pictures."""

from dataclasses import asdict
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from rotiou import Evaluation, ModelResult, Name, Suspect, Table
from rotiou_service.report.document import write_document
from rotiou_service.report.drawings import Links, as_text, drawing_columns, whole_images

_SUSPECT_NAMES = "truth_id", "truth_label", "detection_id", "detection_label"


def _suspect_row(suspect: Suspect, image_index: dict[Name, int]) -> dict[str, Any]:
    names = {field: as_text(getattr(suspect, field)) for field in _SUSPECT_NAMES}
    return {"type": suspect.type, "image": image_index[suspect.image], "score": suspect.score, **names}


def _model_row(model: ModelResult, table: Table, image_index: dict[Name, int]) -> dict[str, Any]:
    row = asdict(model)
    return row | {
        "labeler": str(model.labeler),
        "owner": table.labeler_names.index(model.labeler),
        "labels": [one | {"label": as_text(one["label"])} for one in row["labels"]],
        "suspects": [_suspect_row(one, image_index) for one in model.suspects],
    }


def render_evaluation(
    evaluation: Evaluation, table: Table, pictures: Path | None = None, links: Links | None = None
) -> str:
    """The page for `evaluation`, which is `rotiou.evaluate(table, ...)`. The text is ASCII.

    It holds only the images that have suspects. `pictures` is a folder, searched by image name.
    """
    # In turn, so that each model's most confident suspects get their pictures first.
    suspects = chain.from_iterable(zip_longest(*(model.suspects for model in evaluation.models)))
    image_ids = list(dict.fromkeys(one.image for one in suspects if one))
    image_index = {name: index for index, name in enumerate(image_ids)}
    data = {
        "protocol": evaluation.protocol,
        "gold": table.labeler_names.index(evaluation.gold),
        "images": evaluation.images,
        "warnings": evaluation.warnings,
        "models": [_model_row(model, table, image_index) for model in evaluation.models],
        "differences": [asdict(one) | {"models": list(map(str, one.models))} for one in evaluation.differences or []],
        "drawing": drawing_columns(table, whole_images(table, image_ids), pictures, links),
    }
    return write_document("Detector evaluation", "evaluation/main.js", data)
