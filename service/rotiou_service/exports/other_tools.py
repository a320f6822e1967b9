"""Knows the JSON of some tools that are not read, so that a refusal can name them."""

from typing import Any

from rotiou_service.exports.documents import first_record

# The fields that the document, or the first of its records, has.
_FIELDS = {
    "CreateML": {"image", "annotations"},
    "Supervisely": {"objects", "size"},
    "MMOCR": {"metainfo", "data_list"},
    "VIA": {"filename", "regions"},
    "a VIA project": {"_via_img_metadata"},
    "SageMaker Ground Truth": {"source-ref"},
    "Labelbox": {"data_row"},
    "VoTT": {"asset", "regions"},
    "V7 Darwin": {"item", "annotations"},
    "SuperAnnotate": {"metadata", "instances"},
}


def other_tool(document: Any) -> str | None:
    records = (
        [document, next(iter(document.values()), None)] if isinstance(document, dict) else [first_record(document)]
    )
    for tool, fields in _FIELDS.items():
        if any(isinstance(record, dict) and fields <= record.keys() for record in records):
            return tool
    return None
