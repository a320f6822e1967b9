"""Whether the word after a line's eight numbers is a class or a transcript. All the lines of an export decide."""

import re
from collections import Counter
from collections.abc import Iterable

from rotiou_service.exports.export import Export
from rotiou_service.exports.values import some
from rotiou_service.options import option


def _could_be_classes(endings: Counter[str]) -> bool:
    """Transcripts vary, or have capitals, commas or ICDAR's ###."""
    if any("###" in one or re.search(r",\s*[^\W\d]", one) for one in endings):
        return False
    return (
        2 * len(endings) <= endings.total()
        or all(re.fullmatch(r"[-+.,\d\s]+", one) for one in endings)
        or all(re.fullmatch(r"[a-z][-a-z_ ]*", one) for one in endings)
    )


def _settle(export: Export, endings: Counter[str], as_classes: bool, least: int) -> None:
    if len(endings) >= least and _could_be_classes(endings) != as_classes:
        raise export.error(
            f"Lines end in {some(endings)}, which may be classes or transcripts. Set {option('columns')} to dota for "
            "classes, to icdar for transcripts, or else to the names of the columns",
            "ambiguous",
        )


def check_endings(export: Export, endings: Iterable[str], as_classes: bool, least: int = 1) -> None:
    """Refuse the export in the end, if `least` or more different endings speak against how they were read."""
    key = f"endings {as_classes} {least}"
    if key not in export.kept:
        export.kept[key] = Counter()
        export.defer(lambda: _settle(export, export.kept[key], as_classes, least))
    export.kept[key].update(endings)
