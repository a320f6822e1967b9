"""Adds the rows of a text file to an export."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from rotiou import FORMATS, InputError
from rotiou_service.exports.csv_files import unguarded
from rotiou_service.exports.export import Export
from rotiou_service.exports.image_names import frame_name
from rotiou_service.exports.reading import Work
from rotiou_service.exports.rows.advice import advice
from rotiou_service.exports.rows.columns import Layout
from rotiou_service.exports.rows.plans import Plan, Shape, plans_for, read_row
from rotiou_service.exports.rows.text import Text, are_fractions, grouped_thousands
from rotiou_service.exports.values import name_of, size_of
from rotiou_service.options import option

TEXT_CLASS = "text"
TEXT_PREFIX = re.compile(r"(^|/)(?:gt|res)_(?=[^/]+$)")
_SEQUENCE_FILE = re.compile(r"(^|/)(gt/gt|det/det|gt|det)$")
_TOTALS = "total", "totals", "sum", "grand total"


def _shapes(export: Export, text: Text, layout: Layout) -> Iterator[tuple[int, list[str], Shape]]:
    width = layout.columns.count(",") + 1 if text.header and text.separator and "|" not in layout.columns else 0
    count, plans = 0, list[Plan]()
    for at, fields in text.rows():
        # Spreadsheets add empty cells at the end of a row, or leave them out.
        if width and len(fields) > 1 and not any(fields[width:]):
            fields = [*map(unguarded, fields[:width]), *[""] * (width - len(fields))]
        if len(fields) != count:
            count, plans = len(fields), plans_for(layout, len(fields), text.separator)
        try:
            shape = read_row(plans, fields)
        except ValueError as error:
            export.place = f"line {at}"
            expected = layout.columns.replace("|", " or ").replace("x1,y1,x2,y2,x3,y3,x4,y4", "x1..y4")
            message = f"The line is not {expected:.300}: {error!s:.200}. Mend it if it is damaged. "
            raise export.error(message + advice(export, text), "ambiguous") from None
        yield at, fields, shape


def _look_for_fractions(shapes: Iterator[tuple[int, list[str], Shape]]) -> tuple[bool, list[Any]]:
    """Nothing in pixels is so small. Also returns the rows that it took to tell."""
    taken, has_decimals = [], False
    for one in shapes:
        taken.append(one)
        box, row = one[2][0].box, one[2][1]
        if row is not None:
            if box.format == "box" or not are_fractions(numbers := row[:4] if box.angle else row):
                return False, taken
            has_decimals = has_decimals or not all(figure.is_integer() for figure in numbers)
    return has_decimals, taken


def start_label_file(export: Export, layout: Layout) -> Work:
    export.lists_images, export.kept["label_files"] = False, layout
    return export.start(TEXT_PREFIX.sub(r"\1", export.stem) if layout.is_text else export.stem)


def box_format(export: Export, stated: str | None) -> str:
    """The format of a table's `box` column."""
    format = stated or export.reading.options.format
    if format not in FORMATS:
        message = f"Set {option('format')} to the format of the column `box`: one of {', '.join(FORMATS)}"
        raise export.error(message, "ambiguous") if not stated else export.error(f"{stated!r:.40} is no format")
    if format == "cxcywha" and export.reading.options.angle_unit is None:
        raise InputError(("angle_unit",), "The format cxcywha needs this: deg or rad", "missing")
    return format


def add_box(export: Export, work: Work, format: str, box: Any, *rest: Any) -> None:
    """A cell of a table's `box` column. `rest` is as for `Export.add`."""
    if format == "geojson":
        export.add_geometry(work, box, *rest)
        return
    numbers = list(chain.from_iterable(box)) if isinstance(box[0], list) else box
    if format == "polygon":
        export.add_outline(work, numbers, *rest)
    elif len(numbers) == FORMATS[format].width:
        export.add(work, format, numbers, *rest)
    else:
        raise export.error(f"The format {format} has {FORMATS[format].width} numbers, and this box has {len(numbers)}")


def _work_of(export: Export, works: dict[Any, Work], fields: list[str], at: dict[str, int], line: int) -> Work:
    key = (
        fields[at["image"]].strip() if "image" in at else None,
        fields[at["labeler"]].strip() if "labeler" in at else None,
        fields[at["frame"]].strip() if "frame" in at else None,
    )
    if key not in works:
        export.place = f"line {line}"
        image, labeler, frame = key
        if "" in key:
            raise export.error("The row does not name its image, its labeler or its frame")
        if image and image.casefold() in _TOTALS and not ("class" in at and fields[at["class"]].strip()):
            raise export.error("This is a spreadsheet's row of totals, not a box; remove it")
        size = size_of(*(fields[at[name]] if name in at else None for name in ("image_width", "image_height")))
        labeler = name_of(labeler) if export.reading.options.labeler_names == "export" else None
        export.place = ""
        if frame is None:
            works[key] = export.start(image or export.stem, size, labeler)
        else:  # MOT counts frames from 1.
            part, number = image or _SEQUENCE_FILE.sub("", export.stem).rpartition("/")[2], int(float(frame)) - 1
            works[key] = export.start(frame_name(number), size, labeler, part=part, frame=number)
    return works[key]


def _check_thousands(export: Export, text: Text, layout: Layout) -> None:
    cells = [cell for _, fields, (plan, *_) in _shapes(export, text, layout) for cell in plan.coordinates(fields)]
    if cell := grouped_thousands(cells):
        message = f"Only coordinates such as {cell!r:.40} have a dot, which seems to mark thousands"
        raise export.error(f"{message}; save the numbers without it", "ambiguous")


def read_rows(export: Export, text: Text, layout: Layout, default_label: str = "") -> None:
    """`default_label` is for rows without a class."""
    names = layout.columns.partition("|")[0].split(",")
    is_table = not {"image", "labeler", "frame"}.isdisjoint(names)
    # Only these tables can say that a labeler saw an image and drew nothing, so only they say who saw what.
    export.lists_images &= "labeler" in names or "box" in names
    if "text" in names:
        export.reading.text_attributes.add("text")
    if text.may_group_thousands:
        _check_thousands(export, text, layout)
    shapes = _shapes(export, text, layout)
    in_fractions, taken = (True, []) if layout.in_fractions else _look_for_fractions(shapes)
    works: dict[Any, Work] = {}
    work = None if is_table else start_label_file(export, layout)
    # DOTA's detections have a file a class, so their lines alone are no ids.
    id_suffix = f" ({default_label:.80})" if default_label else None
    default_label = default_label or TEXT_CLASS * layout.is_text
    for at, fields, (plan, row, name, id, ignore, score, attributes) in chain(taken, shapes):
        if work is None or is_table:
            work = _work_of(export, works, fields, plan.at, at)
        work.in_fractions, format = in_fractions, plan.box.format
        if row is None:
            continue
        label = (
            int(digits) if in_fractions and (digits := name.removesuffix(".0")).isdecimal() else name or default_label
        )
        rest = label, id or (f"{at}{id_suffix}" if id_suffix else at), ignore, score, attributes
        if format == "outline":
            export.add_outline(work, row, *rest)
        elif format == "turned_xywh":
            export.add(work, "cvat", [row[0], row[1], row[0] + row[2], row[1] + row[3], row[4]], *rest)
        elif format == "box":
            export.place = f"line {at}"
            add_box(
                export, work, box_format(export, fields[plan.at["format"]] if "format" in plan.at else None), row, *rest
            )
        else:
            export.add(work, format, row, *rest)
    export.place = ""
