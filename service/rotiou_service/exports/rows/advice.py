"""Says which layouts could be right for rows that were not recognised. Following it must not misread them."""

import math
import re

from rotiou_service.exports.export import Export
from rotiou_service.exports.rows.columns import LAYOUTS, Layout
from rotiou_service.exports.rows.plans import Shape, plans_for, read_row
from rotiou_service.exports.rows.text import Text
from rotiou_service.options import option

_ROWS_TRIED = 20


def _is_plausible(shape: Shape) -> bool:
    plan, row, *_, attributes = shape
    # A text takes whatever is left, so it proves nothing where it is all numbers.
    if any(re.fullmatch(r"[-+.,e\d\s]+", value or "?") for value in (attributes or {}).values()):
        return False
    if row and plan.box.format == "xyxy":
        return bool(row[0] <= row[2] and row[1] <= row[3])
    if row and len(row) == 8:  # The diagonals of a drawn quad cross near their middles.
        first, second = (row[0] + row[4], row[1] + row[5]), (row[2] + row[6], row[3] + row[7])
        return math.dist(first, second) <= min(math.dist(row[0:2], row[4:6]), math.dist(row[2:4], row[6:8])) / 2
    return True


def _fits(layout: Layout, text: Text) -> bool:
    rows = [fields for _, fields in text.sample[:_ROWS_TRIED]]
    try:
        shapes = [read_row(plans_for(layout, len(fields), text.separator), fields) for fields in rows]
    except ValueError:
        return False
    return 2 * sum(map(_is_plausible, shapes)) > len(shapes)


def advice(export: Export, text: Text) -> str:
    fitting = [name for name, layout in LAYOUTS.items() if _fits(layout, text)]
    known = f", or to a known layout that these lines fit: {', '.join(fitting)}" if fitting else ""
    numbered = f". If they are DOTA's, with numbered classes, set {option('kind')} to dota" * ("dota" in fitting)
    return (
        f"Set {option('columns')} to the names of the columns, such as class,score,cx,cy,w,h{known}. "
        f"For this export alone, write {export.name}= before that{numbered}"
    )
