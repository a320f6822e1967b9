"""The final boxes: what several labelers agree on."""

from collections.abc import Mapping
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, Unpack

import numpy as np

from rotiou.cpu.ordering import group_by
from rotiou.geometry.kinds import SHAPES
from rotiou.inputs.arrays import Flags, Ints, Name, as_count, named, offsets_of, ranges_of
from rotiou.inputs.conventions import FORMATS, ConventionFields, resolve
from rotiou.inputs.preparing import GivenRows
from rotiou.inputs.tables import Annotations, as_table
from rotiou.parts import Parts
from rotiou.reshaping.fusion import fuse
from rotiou.review.attributes import EMPTY, Attribute, coded_attributes, recoded
from rotiou.review.records import Records
from rotiou.review.report import Consensus, FusedImage, FusedObject, Member, Value
from rotiou.review.rules import MatchRule, as_scored, match_rule, unused_labels
from rotiou.review.runs import REMEDY, Scope, Search, each_run, name_keys, search_run, shapes_of
from rotiou.review.shapes import given_at
from rotiou.review.voting import commonest, vote
from rotiou.runtime.budget import current_budget
from rotiou.runtime.collector import collector_paused
from rotiou.table import Table

_KEPT, _REJECTED, _IGNORED = range(3)


class _Groups(NamedTuple):
    members: Ints  # Shapes of the table, object by object.
    starts: Ints


def _vote(table: Table, rule: MatchRule, gold: int) -> tuple[Records, _Groups]:
    scope, budget = Scope(gold, False, True, True), current_budget()
    search = Search(table, scope, rule.floor, rule.tolerance, name_keys(table.label_names), budget)

    def on_run(span: tuple[int, int], shared: bool) -> tuple[Records, Ints, Ints]:
        votes, members, starts, work = vote(search_run(search, span, shared), rule.thresholds, gold, budget.work)
        budget.spend(work, remedy=REMEDY)
        first_shape = shapes_of(table, span).start
        votes["image"] += span[0]
        votes["central"] += first_shape
        return votes, members + first_shape, starts[1:] - starts[:-1]

    votes, members, counts = map(np.concatenate, zip(*each_run(table, scope, on_run), strict=True))
    return votes, _Groups(members, offsets_of(counts))


def _deciding(groups: _Groups, is_gold: Flags) -> _Groups:
    """Where gold drew an object, its shape is the first member, and the only one that counts."""
    if not is_gold.any():
        return groups
    places, starts = ranges_of(groups.starts[:-1], np.where(is_gold, groups.starts[:-1] + 1, groups.starts[1:]))
    return _Groups(groups.members[places], starts)


def _fused_boxes(table: Table, groups: _Groups, central: Ints) -> tuple[list[Any], list[str]]:
    """A row for each object, and its format. In a mixed table, an object is of the widest kind among its members."""
    if len(table.groups) == 1:
        (only,) = table.groups
        rows = fuse(given_at(table, only, only.rows, slice(0, len(table.label))), *groups, central).tolist()
        return rows, [only.convention["format"]] * len(rows)
    kinds, kind = list(SHAPES), np.zeros(len(table.label), np.int64)
    for group in table.groups:
        kind[group.positions] = kinds.index(FORMATS[group.convention["format"]].shape)
    has_parts = any(group.convention["format"] == "geojson" for group in table.groups)
    names = "opencv", "quad", "geojson" if has_parts else "polygon"
    widest = np.maximum.reduceat(kind[groups.members], groups.starts[:-1])
    boxes: dict[int, Any] = {}
    for rank in np.unique(widest).tolist():
        own = np.flatnonzero(widest == rank)
        places, starts = ranges_of(groups.starts[own], groups.starts[own + 1])
        shapes = np.sort(groups.members[places])
        given = GivenRows(table.rows_as(names[rank], shapes), resolve({"format": names[rank]}), ())
        fused = fuse(
            given, np.searchsorted(shapes, groups.members[places]), starts, np.searchsorted(shapes, central[own])
        )
        boxes.update(zip(own.tolist(), fused.tolist(), strict=True))
    return [boxes[index] for index in range(len(widest))], [names[rank] for rank in widest.tolist()]


def _voted_attributes(attributes: list[Attribute], groups: _Groups) -> tuple[list[dict[str, Value]], Flags]:
    """Each object's attributes, and whether any was a tie. A value wins a tie with leaving it empty."""
    count = len(groups.starts) - 1
    maps: list[dict[str, Value]] = [{} for _ in range(count)]
    any_tied = np.zeros(count, np.bool_)
    for attribute in attributes:
        last = len(attribute.values)
        winners, tied = commonest(*groups, np.where(attribute.codes == EMPTY, last, attribute.codes), last + 1)
        any_tied |= tied > 0
        for own, code in zip(maps, winners.tolist(), strict=True):
            if 0 <= code < last and (value := attribute.values[code]) is not None:
                own[attribute.name] = value
    return maps, any_tied


def _members(table: Table, groups: _Groups) -> list[list[Member]]:
    shapes, labeler = groups.members, table.labeler_of_shapes()
    names, labels = named(table.labeler_names, labeler[shapes]), named(table.label_names, table.label[shapes])
    members = list(map(Member, names, named(table.shape_ids(), shapes), labels, strict=True))
    return [members[start:stop] for start, stop in pairwise(groups.starts.tolist())]


def _fused_images(
    table: Table, rule: MatchRule, gold: int, least: int | None, coded: list[Attribute]
) -> list[FusedImage]:
    if not len(table.label):
        return [FusedImage(id, [], [], []) for id in table.image_ids]
    votes, groups = _vote(table, rule, gold)
    deciding, counts, viewers = _deciding(groups, votes["is_gold"]), np.diff(groups.starts), votes["viewers"]
    boxes, formats = _fused_boxes(table, deciding, np.ascontiguousarray(votes["central"]))
    label, tied = commonest(*deciding, table.label, len(table.label_names))
    attributes, attribute_tied = _voted_attributes(coded, deciding)
    is_weak = (2 * votes["firm_votes"] <= viewers) | (counts == 1)
    review = ((tied > 0) | attribute_tied | is_weak) & ~votes["is_gold"]
    labels, members = map(table.label_names.__getitem__, label.tolist()), _members(table, groups)
    fused = list(
        map(FusedObject, boxes, labels, counts.tolist(), members, review.tolist(), attributes, formats, strict=True)
    )

    enough = 2 * counts >= viewers if least is None else counts >= min(least, len(table.label) + 1)
    fate = np.where(np.where(votes["has_gold"], votes["is_gold"], enough), _KEPT, _REJECTED)
    by_votes, fate = np.argsort(-counts, kind="stable"), np.where(votes["ignore"], _IGNORED, fate)
    order, starts = group_by((3 * votes["image"] + fate)[by_votes], 3 * len(table.image_ids))
    fused = list(map(fused.__getitem__, by_votes[order].tolist()))
    lists = [fused[start:stop] for start, stop in pairwise(starts.tolist())]
    return [
        FusedImage(id, kept, rejected, [alone.members[0] for alone in ignored])
        for id, kept, rejected, ignored in zip(table.image_ids, lists[::3], lists[1::3], lists[2::3], strict=True)
    ]


@collector_paused()
def _fused_part(
    rule: MatchRule, gold: int, least: int | None, attributes: list[Attribute], table: Table
) -> list[FusedImage]:
    return _fused_images(table, rule, gold, least, recoded(attributes, table))


@collector_paused()
def consensus(
    images: Annotations,
    threshold: float = 0.5,
    *,
    min_votes: int | None = None,
    gold: Name | None = None,
    min_score: float | None = None,
    label_map: Mapping[Name, Name] | None = None,
    label_thresholds: Mapping[Name, float] | None = None,
    tolerance: float | None = None,
    lazy_images: bool = False,
    **convention: Unpack[ConventionFields],
) -> Consensus:
    """One fused box for each object. `images` and the rules of a match are as for `agreement`.

    An object is kept if `min_votes` labelers drew it, or by default half of those who saw its image. On an image that
    `gold` saw, the objects are gold's, as gold drew them. With `lazy_images`, the result's images can be gone through
    only once, and `Parts` are fused as they are needed.
    """
    parts = None
    if type(images) is Parts:
        parts, images = images.filtered(min_score, label_map), images.digest
    table = as_scored(given := as_table(images, **convention), min_score, label_map)
    rule, gold_code = match_rule(table, threshold, label_thresholds, tolerance), table.labeler_code(gold, "gold")
    least = None if min_votes is None else as_count(min_votes, "min_votes", 1)
    attributes, warnings = coded_attributes(table), unused_labels(given, label_map, table, label_thresholds)
    if parts is None:
        return Consensus(_fused_images(table, rule, gold_code, least, attributes), warnings)
    fused = chain.from_iterable(parts.each(partial(_fused_part, rule, gold_code, least, attributes)))
    return Consensus(fused if lazy_images else list(fused), warnings)  # type: ignore[arg-type]
