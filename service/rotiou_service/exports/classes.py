"""Gives every box a class name, and notices exports whose classes could never match."""

import re

from rotiou_service.exports.export import Export
from rotiou_service.exports.option_values import names_by_number
from rotiou_service.exports.reading import Reading
from rotiou_service.exports.values import file_error, name_of, some
from rotiou_service.options import option

NO_CLASS = "(no class)"


def _class_name(label: str | int, listed: dict[str, str], given: dict[str, str]) -> str:
    name = name_of(label)
    return (listed if isinstance(label, int) else given).get(name, name or NO_CLASS)


def _note_spellings(classes: list[set[str]], reading: Reading) -> None:
    spellings: dict[str, set[str]] = {}
    for name in sorted(set[str]().union(*classes)):
        spellings.setdefault(re.sub(r"[\s_-]", "", name.casefold()), set()).add(name)
    if alike := [name for names in spellings.values() if len(names) > 1 for name in names]:
        reading.note(f"These classes differ only in spelling, and never match each other: {some(alike, 10)}.")


def _check_classes_in_common(exports: list[Export], classes: list[set[str]]) -> None:
    """Every export with boxes must be linked to the first by classes in common, if only through others."""
    users: dict[str, list[int]] = {}
    for at, own in enumerate(classes):
        for name in own:
            users.setdefault(name, []).append(at)
    apart = {at for at, own in enumerate(classes) if own}
    waiting, reached = sorted(apart)[:1], set[str]()
    while waiting:
        if (at := waiting.pop()) in apart:
            apart.remove(at)
            waiting += [other for name in classes[at] - reached for other in users[name]]
            reached |= classes[at]
    if apart:
        at = min(apart)
        raise file_error(
            exports[at].file,
            "",
            f"It has no class in common with the exports before it: it has {some(classes[at])}, and they have "
            f"{some(reached)}. Name numbered classes with {option('class_names')}, or set {option('classes')} to "
            "ignore to match by overlap alone, or to compare to score them as they are",
            "ambiguous",
        )


def name_classes(reading: Reading) -> tuple[list[str], dict[str, str]]:
    """YOLO's numbers take the names that were given, or else the export's own list, or else the one list there is.

    Returns the name of each code, and the numbering that the project shares.
    """
    exports, given = reading.exports, names_by_number(reading.options)
    by_position = given
    if "0" not in given and any(export.kept.get("counts_classes_from_1") for export in exports):
        by_position = {str(int(number) - 1): name for number, name in given.items()}
    lists = [export.class_names for export in exports if export.class_names]
    shared = reading.loose_class_names or (lists[0] if lists and all(one == lists[0] for one in lists) else {})
    names, classes = [""] * reading.shapes.label_count, []
    for export in exports:
        listed = (export.class_names or shared) | by_position
        for label, code in export.label_codes.items():
            names[code] = _class_name(label, listed, given)
        classes.append({names[code] for code in export.label_codes.values()})
    if reading.options.classes is None:
        _check_classes_in_common(exports, classes)
    if reading.options.classes != "ignore":
        _note_spellings(classes, reading)
    return names, shared | by_position
