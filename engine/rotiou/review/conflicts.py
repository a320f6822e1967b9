"""Lists what a reviewer should look at, object by object."""

from typing import NamedTuple, get_args

import numpy as np

from rotiou.cpu.tree import group_by
from rotiou.inputs.arrays import Flags, Floats, Ints, stacked
from rotiou.matching import floor_for
from rotiou.review.annotations import Annotations
from rotiou.review.columns import named, split
from rotiou.review.objects import Gathering, Links, Objects, abstentions, links_of, plurality, viewers_of
from rotiou.review.pairing import NEAR_MISS, Pairing
from rotiou.review.report import Conflict, ConflictType
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import helper, kernel

_TYPES = get_args(ConflictType)
_MISSING, _EXTRA, _OTHER_LABEL, _NEAR_MISS, _DUPLICATE = range(len(_TYPES))
# Two boxes of one labeler that overlap this much are one object twice, whatever the others drew.
_PLAIN_COPY = 0.9
# What a conflict, and each labeler in it, costs to hold and to report, in the budget's values.
_CONFLICT_VALUES, _PARTY_VALUES = 20, 4


class Found(NamedTuple):
    """Conflicts as columns. Each is about a box or a gap, and involves every box of an object unless it is -1."""

    type: Ints
    annotation: Ints
    box: Ints  # -1 for a gap.
    blamed: Flags
    object: Ints
    original: Ints  # The box that a duplicate repeats, or -1.
    iou: Floats


def _found(
    kind: int, annotation: Ints, box: Ints | int = -1, blamed: Flags | bool = True, object: Ints | int = -1,
    original: Ints | int = -1, iou: Floats | float = 0.0,
) -> Found:  # fmt: skip
    return Found(
        *(np.full(len(annotation), column) for column in (kind, annotation, box, blamed, object, original, iou))
    )


@kernel
def _dissenters(links: Links, objects: Objects, camp: Ints, winner: Ints, tied: Ints) -> tuple[Ints, Floats]:
    """The boxes outside their object's winning camp or, where camps tie, the one closest to another camp.

    With each, its best link to a box of its own object and another camp.
    """
    best = np.zeros(len(camp))
    for link in range(len(links.u)):
        u, v = links.u[link], links.v[link]
        if camp[u] != camp[v] and objects.of_box[u] == objects.of_box[v]:
            best[u], best[v] = max(best[u], links.iou[link]), max(best[v], links.iou[link])
    boxes, count = np.empty(len(camp), np.int64), 0
    for index in range(len(winner)):
        for at in range(objects.starts[index], objects.starts[index + 1]):
            box = objects.members[at]
            if not tied[index] or at == objects.starts[index]:
                boxes[count] = box
                count += tied[index] or camp[box] != winner[index]
            elif best[box] > best[boxes[count - 1]]:
                boxes[count - 1] = box
    return boxes[:count], best


def _dissent(kind: int, work: Annotations, objects: Objects, camp: Ints, links: Links) -> Found:
    """A conflict for each box outside its object's leading camp, or one for the whole object if none leads."""
    if work.gold >= 0:
        winner, tied = camp[objects.leader], np.zeros(len(objects.sizes), np.int64)
    else:
        winner, _, tied, _ = plurality(objects, camp, int(camp.max(initial=0)) + 1)
    boxes, best = _dissenters(links, objects, camp, winner, tied)
    own = objects.of_box[boxes]
    return _found(kind, work.annotation[boxes], boxes, tied[own] == 0, own, iou=best[boxes])


def _duplicates(work: Annotations, pairing: Pairing, lone: Flags, threshold: float) -> Found:
    """`lone` boxes were compared, and have no partner. Of two alike, the copy is the lone one, or else the later."""
    u, v, iou = pairing.own
    close = (iou > floor_for(_PLAIN_COPY)) | ((iou > floor_for(threshold)) & (lone[u] | lone[v]))
    at = np.flatnonzero(close & (work.label[u] == work.label[v]) & ~work.ignore[u] & ~work.ignore[v])
    at = at[np.argsort(-iou[at], kind="stable")]
    swap = lone[u[at]] & ~lone[v[at]]
    copies, first = np.unique(np.where(swap, u[at], v[at]), return_index=True)
    return _found(
        _DUPLICATE, work.annotation[copies], copies, original=np.where(swap, v[at], u[at])[first], iou=iou[at[first]]
    )


def _gaps(work: Annotations, objects: Objects, wanted: Flags, abstained: tuple[Ints, Ints], budget: Budget) -> Found:
    """A conflict for each labeler who saw a wanted object, and neither drew it nor flagged it."""
    first = work.first_annotation[work.image[work.annotation[objects.leader]]]
    viewers = (work.first_annotation[work.image[first] + 1] - first) * wanted
    budget.spend(values=int(viewers.sum()))
    # One cell for each viewer of each wanted object.
    offset, absent = np.cumsum(viewers) - viewers - first, np.ones(viewers.sum(), np.bool_)
    for object, annotation in (objects.of_box, work.annotation), abstained:
        absent[(offset[object] + annotation)[wanted[object]]] = False
    cells = np.flatnonzero(absent)
    object = np.searchsorted(np.cumsum(viewers), cells, side="right")
    return _found(_MISSING, cells - offset[object], object=object)


def find_conflicts(
    work: Annotations, pairing: Pairing, gathering: Gathering, threshold: float, budget: Budget
) -> tuple[Found, Objects]:
    near = links_of(pairing, NEAR_MISS)
    objects = gathering.extended(near)
    abstained = abstentions(work, pairing, objects)
    sizes, viewers, leader = (
        objects.sizes,
        viewers_of(work, objects, abstained[0]),
        objects.leader,
    )
    judged = ~work.ignore[leader] & (viewers > 1)
    wanted = 2 * sizes >= viewers
    lone = judged & (sizes == 1)
    if work.gold >= 0:
        wanted = work.labeler[work.annotation[leader]] == work.gold
        judged &= work.labeler[work.first_annotation[work.image[work.annotation[leader]]]] == work.gold
        judged[abstained[0]] &= wanted[abstained[0]]
        lone &= judged & ~wanted
    copies = _duplicates(work, pairing, lone[objects.of_box], threshold)
    judged[objects.of_box[copies.box]] &= ~lone[objects.of_box[copies.box]]
    extra = np.flatnonzero((judged & ~wanted)[objects.of_box])
    links = stacked([gathering.links, near])
    parts = (
        _gaps(work, objects, judged & wanted & (sizes < viewers), abstained, budget),
        _found(_EXTRA, work.annotation[extra], extra, object=objects.of_box[extra]),
        _dissent(_OTHER_LABEL, work, objects, work.label, links),
        _dissent(_NEAR_MISS, work, objects, gathering.objects.of_box, links),
        copies,
    )
    return stacked(parts), objects


@helper
def _others(found: Found, at: int, objects: Objects, with_gold: bool) -> tuple[int, int]:
    """The members of the conflict's object that it names: only gold's, where there is gold."""
    if found.object[at] < 0:
        return 0, 0
    start = objects.starts[found.object[at]]
    return start, start + 1 if with_gold else objects.starts[found.object[at] + 1]


@kernel
def _parties(found: Found, order: Ints, objects: Objects, with_gold: bool, capacity: int) -> tuple[Ints, Ints]:
    """The boxes of each conflict, its own first, and where each conflict starts among them."""
    boxes, starts, count = np.empty(capacity, np.int64), np.zeros(len(order) + 1, np.int64), 0
    for index, at in enumerate(order):
        boxes[count], boxes[count + 1] = found.box[at], found.original[at]
        count += 1 + (found.original[at] >= 0)
        start, stop = _others(found, at, objects, with_gold)
        for member in range(start, stop):
            boxes[count] = objects.members[member]
            count += boxes[count] != found.box[at]
        starts[index + 1] = count
    return boxes[:count], starts


def list_conflicts(
    work: Annotations, found: Found, objects: Objects, image_rank: Ints, budget: Budget
) -> list[Conflict]:
    """Image by image, in the order of their rank."""
    with_gold, order = work.gold >= 0, group_by(image_rank[work.image[found.annotation]], len(image_rank))[0]
    capacity = 2 * len(order) + (len(order) if with_gold else int(objects.sizes[found.object].sum()))
    budget.spend(values=len(order) * _CONFLICT_VALUES + capacity * _PARTY_VALUES)
    boxes, starts = _parties(found, order, objects, with_gold, capacity)
    subject, labelers, ids = (
        found.annotation[order],
        work.labeler[work.annotation[boxes]],
        work.ids[boxes].astype(object),
    )
    labelers[starts[:-1]], ids[boxes < 0] = work.labeler[subject], None
    return list(
        map(
            Conflict,
            named(_TYPES, found.type[order]),
            named(work.image_ids, work.image[subject]),
            named(work.labeler_names, np.where(found.blamed[order], work.labeler[subject], -1)),
            split(named(work.labeler_names, labelers), starts),
            split(ids.tolist(), starts),
            split(named(work.label_names, np.where(boxes < 0, -1, work.label[boxes])), starts),
            found.iou[order].tolist(),
        )
    )
