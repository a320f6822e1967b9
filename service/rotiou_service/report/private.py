"""One labeler's part of a report, for a file that can be sent to them.

The file holds no colleague's name or figure. Of the others' shapes it holds only those in the labeler's conflicts, so
nobody's score can be worked out from it, and gold's other answers stay unknown.
"""

from collections import defaultdict
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from rotiou import Agreement, Conflict, InputError, LabelerScore, Name, Table, offsets_of
from rotiou_service.report.drawings import Selection
from rotiou_service.report.tables import conflict_tables, labeler_row

_ROLES = _OWN, _GOLD, _OTHERS = range(3)
# Shapes, each with the id that the page knows it by.
Layer = dict[int, Name]


def _score_of(report: Agreement, labeler: Name) -> LabelerScore:
    scores = {one.labeler: one for one in report.labelers or []}
    if labeler not in scores:
        close = get_close_matches(str(labeler), list(map(str, scores)), n=5, cutoff=0)
        message = f"No labeler is called {labeler!r:.80}; the closest names are {', '.join(map(repr, close)) or 'none'}"
        raise InputError(("labeler",), message)
    if labeler == report.gold:
        raise InputError(("labeler",), f"{labeler!r:.80} is gold, whose work is not judged; name another labeler")
    return scores[labeler]


def _shapes_by_id(table: Table, annotation: int) -> dict[Name, list[int]]:
    """A library's caller may give two shapes one id."""
    first, stop = table.first_shape[annotation : annotation + 2].tolist()
    shapes = defaultdict(list)
    for shape in range(first, stop):
        shapes[shape - first if table.ids is None else table.ids[shape]].append(shape)
    return shapes


def _anonymised(
    table: Table, annotations: dict[Name, int], roles: dict[Name | None, int], conflicts: list[Conflict]
) -> tuple[dict[int, Layer], list[Conflict]]:
    """One image's layers by role, and its conflicts with roles for names. Colleagues' ids might name them too."""
    involved = {name for one in conflicts for name in one.labelers} | (annotations.keys() & roles.keys())
    shapes = {name: _shapes_by_id(table, annotations[name]) for name in involved if name is not None}
    layers: dict[int, Layer] = {roles.get(name, _OTHERS): {} for name in shapes}

    def admit(name: Name, box: Name | None) -> Name | None:
        if box is None:
            return None
        role, own = roles.get(name, _OTHERS), shapes[name][box]
        alias = box if role == _OWN else layers[role].get(own[0], len(layers[role]))
        layers[role] |= dict.fromkeys(own, alias)
        return alias

    for name in shapes:
        if roles.get(name) == _OWN:
            layers[_OWN] = {shape: box for box, own in shapes[name].items() for shape in own}
    renamed = [
        replace(
            one,
            labelers=[roles.get(name, _OTHERS) for name in one.labelers],
            box_ids=list(map(admit, one.labelers, one.box_ids, strict=True)),
        )
        for one in conflicts
    ]
    return dict(sorted(layers.items())), renamed


def private_part(report: Agreement, table: Table, labeler: Name) -> tuple[dict[str, Any], Selection]:
    """The figures and the shapes of the labeler's page. Their images come most conflicts first."""
    score, roles = _score_of(report, labeler), {labeler: _OWN, report.gold: _GOLD}
    conflicts: dict[Name, list[Conflict]] = defaultdict(list)
    for one in report.conflicts or []:
        if one.labeler == labeler or (one.labeler is None and labeler in one.labelers):
            conflicts[one.image].append(one)
    seen = np.flatnonzero(table.labeler == table.labeler_names.index(labeler))
    images = (np.searchsorted(table.first_annotation, seen, side="right") - 1).tolist()
    image_scores = {one.id: one for one in report.images or []}
    rank = {name: (-len(conflicts[name]), place) for place, name in enumerate(image_scores)}
    images.sort(key=lambda image: rank[table.image_ids[image]])

    parts = []
    for image in images:
        own = range(*table.first_annotation[image : image + 2])
        annotations = {table.labeler_names[table.labeler[annotation]]: annotation for annotation in own}
        parts.append(_anonymised(table, annotations, roles, conflicts[table.image_ids[image]]))
    layers = [layer for by_role, _ in parts for layer in by_role.values()]
    selection = Selection(
        owners=[labeler, "gold", "others"],
        images=np.array(images, np.int64),
        first_layer=offsets_of([len(by_role) for by_role, _ in parts]),
        owner=np.array([role for by_role, _ in parts for role in by_role], np.int64),
        first_shape=offsets_of(list(map(len, layers))),
        shapes=np.array([shape for layer in layers for shape in layer], np.int64),
        ids=[box for layer in layers for box in layer.values()],
    )
    scores = [image_scores[table.image_ids[image]] for image in images]
    figures = conflict_tables(report, [one for _, renamed in parts for one in renamed], _ROLES) | {
        "private": True,
        "gold": None if report.gold is None else _GOLD,
        "labelers": [labeler_row(score)],
        "images": {
            "viewers": [one.labelers for one in scores],
            "compared": [int(one.boxes > 0) for one in scores],
            "first_conflict": offsets_of([len(renamed) for _, renamed in parts]).tolist(),
        },
    }
    return figures, selection
