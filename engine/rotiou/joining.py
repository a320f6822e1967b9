"""Puts tables of different images together, and shrinks a table to what the others need to know of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rotiou.inputs.arrays import NO_INTS, Floats, Ints, encode, offsets_of
from rotiou.inputs.outlines import concatenate_rows
from rotiou.table import ShapeGroup, Table


def _recoded(columns: list[tuple[Ints, Sequence[Any]]]) -> tuple[Ints, list[Any]]:
    """From each table's codes and names, to one column of codes into all the names."""
    places, names = encode([name for _, own in columns for name in own])
    starts = offsets_of([len(own) for _, own in columns]).tolist()
    return np.concatenate([places[start:][codes] for start, (codes, _) in zip(starts, columns, strict=False)]), names


def _groups(tables: Sequence[Table]) -> list[ShapeGroup]:
    """One for each convention that has shapes, or that a table without images stands for."""
    found: dict[str, list[ShapeGroup]] = {}
    for table, start in zip(tables, offsets_of([len(table.label) for table in tables]).tolist(), strict=False):
        for group in table.groups:
            if len(group.rows) or not table.image_ids:
                places = np.arange(len(group.rows)) if group.positions is None else group.positions
                key = repr(sorted(group.convention.items()))
                found.setdefault(key, []).append(group._replace(positions=places + start))
    groups = []
    for own in found.values():
        conventions, rows, positions = zip(*own, strict=True)
        placed = np.concatenate(positions) if len(found) > 1 else None
        groups.append(ShapeGroup(conventions[0], concatenate_rows(rows), placed))
    return groups or tables[0].groups[:1]


def _counts(columns: list[Ints]) -> Ints:
    return np.concatenate([np.diff(column) for column in columns])


def _sizes(table: Table) -> Floats:
    return np.zeros((len(table.image_ids), 2)) if table.image_sizes is None else table.image_sizes


def _scores(table: Table) -> Floats:
    return np.full(len(table.label), np.nan) if table.scores is None else table.scores


def _attribute(table: Table, name: str) -> Sequence[Any]:
    return (table.attributes or {}).get(name) or [None] * len(table.label)


def joined(tables: Sequence[Table]) -> Table:
    """One after another. Either all their shapes have labels or none does. A column that any has, the result has."""
    labeler, labeler_names = _recoded([(table.labeler, table.labeler_names) for table in tables])
    label, label_names = np.zeros(sum(len(table.label) for table in tables), np.int64), [None]
    if labelled := [(table.label, table.label_names) for table in tables if table.label_names != [None]]:
        label, label_names = _recoded(labelled)
    whole = Table(
        [id for table in tables for id in table.image_ids],
        np.concatenate(list(map(_sizes, tables))) if any(table.image_sizes is not None for table in tables) else None,
        offsets_of(_counts([table.first_annotation for table in tables])),
        labeler_names,
        labeler,
        offsets_of(_counts([table.first_shape for table in tables])),
        _groups(tables),
        label_names,
        label,
        np.concatenate([table.ignore for table in tables]),
    )
    if any(table.ids is not None for table in tables):
        whole.ids = list(chain.from_iterable(table.shape_ids() for table in tables))
    if any(table.scores is not None for table in tables):
        whole.scores = np.concatenate(list(map(_scores, tables)))
    if names := dict.fromkeys(name for table in tables for name in table.attributes or ()):
        whole.attributes = {name: [value for table in tables for value in _attribute(table, name)] for name in names}
    return whole


def without_images(table: Table) -> Table:
    """Its names, conventions and columns alone. Joined to a part of the table, it gives that part the table's codes."""
    start = np.zeros(1, np.int64)
    return replace(
        table.only(np.zeros(len(table.label), np.bool_)),
        image_ids=[],
        image_sizes=None,
        first_annotation=start,
        labeler=NO_INTS,
        first_shape=start,
    )


def digest_of(table: Table) -> Table:
    """Every image and annotation, but only one shape for each class, convention, labeler, and value that a labeler
    gives an attribute. Each is the last of its kind that `min_score` would drop; the first of all to go is kept too."""
    kept, labeler = np.zeros(len(table.label), np.bool_), table.labeler_of_shapes()
    places = np.arange(len(kept))
    rising = places if table.scores is None else np.argsort(table.scores)
    convention = np.zeros(len(kept), np.int64)
    for at, group in enumerate(table.groups[1:], 1):
        convention[group.positions] = at
    kinds = [table.label, labeler, convention]
    for column in (table.attributes or {}).values():
        # True and 1 are one key to Python, so the type is part of it.
        keys, codes = zip(labeler.tolist(), map(type, column), column, strict=True), dict[Any, int]()
        kinds.append(np.array([codes.setdefault(key, len(codes)) for key in keys], np.int64))
    for kind in kinds:
        last = np.full(kind.max(initial=-1) + 1, -1)
        np.maximum.at(last, kind if table.scores is None else kind[rising], places)
        kept[rising[last[last >= 0]]] = True
    kept[rising[:1]] = True
    return table.only(kept)
