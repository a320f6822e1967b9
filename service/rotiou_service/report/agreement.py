"""The agreement report's page."""

from pathlib import Path
from typing import Any

import rotiou
from rotiou import Agreement, InputError, Name
from rotiou_service.report.document import write_document
from rotiou_service.report.drawings import Links, drawing_columns, whole_images
from rotiou_service.report.private import private_part
from rotiou_service.report.tables import project_tables

_NEEDED_SECTIONS = "thresholds", "labelers", "pairs", "labels", "confusion", "images", "conflicts"


def render_report(
    report: Agreement,
    images: Any,
    format: str | None = None,
    pictures: Path | None = None,
    *,
    labeler: Name | None = None,
    links: Links | None = None,
) -> str:
    """The page for `report`, which is `rotiou.agreement(images, format=format)`. The text is ASCII.

    `images` is a `rotiou.Table`, or else what `rotiou.as_table` takes in a `format` that needs no other field.
    `pictures` is a folder, searched by image name. With `labeler`, the page is theirs alone, and can be sent to them.
    It then has no `links`, as a task's page shows everybody's work by name.
    """
    if absent := [name for name in _NEEDED_SECTIONS if getattr(report, name) is None]:
        raise InputError(("include",), f"The page needs the sections {', '.join(absent)}; leave include out")
    table = rotiou.as_table(images) if format is None else rotiou.as_table(images, format=format)
    if labeler is None:
        figures = project_tables(report, table.labeler_names)
        selection = whole_images(table, [one.id for one in report.images or []])
    else:
        figures, selection = private_part(report, table, labeler)
    data = figures | {"drawing": drawing_columns(table, selection, pictures, links if labeler is None else None)}
    return write_document("Labeler agreement", "agreement/main.js", data)
