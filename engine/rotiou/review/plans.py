"""Carries out the plan of an agreement: scores a table run by run, or a project part by part, into tallies."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.joining import without_images
from rotiou.parts import Parts
from rotiou.review import scoring
from rotiou.review.attributes import Attribute, recoded, sum_attribute
from rotiou.review.fields import Subject, as_objects, listed
from rotiou.review.listing import CONFLICT, PARTY
from rotiou.review.merging import KeyedSums, Lists, Sums, Tallies, Written, folded, merged
from rotiou.review.records import Records
from rotiou.review.report import Conflict, Section
from rotiou.review.rules import MatchRule
from rotiou.review.runs import (
    REMEDY,
    WORK_FOR_A_COST,
    Scope,
    Search,
    dense_in_turn,
    search_run,
    shapes_of,
    split_into_runs,
)
from rotiou.review.shapes import headings
from rotiou.review.stores import Held, Packed, Spool
from rotiou.review.worklist import image_scores
from rotiou.runtime.budget import Budget, current_budget
from rotiou.runtime.collector import sweep_new_objects
from rotiou.runtime.threads import in_slices
from rotiou.table import Table

_WITHOUT_CONFLICTS = f"leave conflicts out of include, or {REMEDY}"
_NO_ASPECTS, _NO_CONFLICTS = np.empty((0, 0)), {"conflicts": np.empty(0, CONFLICT), "parties": np.empty(0, PARTY)}
# What a pair of labelers, and a comparison that is kept for the verdicts, take of the budget's values.
_PAIR_VALUES, _COMPARISON_VALUES = 16, 2


class Plan(NamedTuple):
    """All that scoring a run needs."""

    table: Table
    scope: Scope
    rule: MatchRule
    label_keys: Ints
    attributes: list[Attribute]
    headings: Floats | None
    max_turn: float  # Negative for none.
    steps: int
    written: frozenset[Section]  # Run by run, so that one thread makes objects while another is in a kernel.
    budget: Budget

    def subject(self) -> Subject:
        return Subject(self.table, self.headings, self.attributes)


def _written_conflicts(subject: Subject, rows: Records, parties: Records) -> list[Conflict]:
    return as_objects(subject, listed(subject, rows, parties))


def _aspects(plan: Plan, shapes: slice) -> Floats:
    """A row for the headings and one for each attribute, with NaN for what is not compared."""
    if plan.headings is None and not plan.attributes:
        return _NO_ASPECTS
    codes = [attribute.codes[shapes] for attribute in plan.attributes]
    rows = [] if plan.headings is None else [plan.headings[shapes]]
    return np.array(rows + [np.where(row < 0, np.nan, row) for row in codes])


def _score(plan: Plan, span: tuple[int, int], shared: bool = False) -> Tallies:
    table, rule, budget = plan.table, plan.rule, plan.budget
    search = Search(table, plan.scope, rule.floor, rule.tolerance, plan.label_keys, budget)
    shapes = shapes_of(table, span)
    rules = rule.thresholds, _aspects(plan, shapes), plan.max_turn
    call = span[0], shapes.start, len(table.labeler_names), plan.steps, budget.max_values, table.ids is not None
    (sums, keyed, lists), matches, work, values = search_run(search, span, shared, scoring.score_run, rules, call)
    budget.spend(work, len(lists[2]) * _COMPARISON_VALUES, REMEDY)
    if plan.steps & scoring.LIST:
        budget.spend(values=values, remedy=_WITHOUT_CONFLICTS)
    budget.hold(values, REMEDY)
    compared = plan.attributes if plan.steps & scoring.MATCHES else ()
    by_attribute = [sum_attribute(attribute, shapes, matches, budget) for attribute in compared]
    written = Written(
        image_scores(table.image_ids[span[0] : span[1]], lists[0]) if "images" in plan.written else [],
        _written_conflicts(plan.subject(), *lists[3:]) if "conflicts" in plan.written and len(lists[3]) else [],
    )
    if plan.written:
        sweep_new_objects()
    kept = Lists(*lists)._replace(**_NO_CONFLICTS) if written.conflicts else Lists(*lists)
    return Tallies(Sums(*sums), KeyedSums(*keyed), kept, by_attribute, written)


def _check_held(budget: Budget, held: Tallies) -> None:
    budget.hold(len(held.keyed.pairs) * _PAIR_VALUES, f"leave pairs and labelers out of include, or {REMEDY}")


def tally(plan: Plan) -> Tallies:
    table = plan.table
    dense_rows = len(table.labeler_names) + len(table.label_names)
    dense_rows += sum([len(one.values) for one in plan.attributes if not one.is_text])
    spans, cost = split_into_runs(table, plan.scope, dense_rows)
    if len(spans) == 1:
        return _score(plan, spans[0])

    score, within_budget = partial(_score, plan), partial(_check_held, plan.budget)

    def score_some(first: int, last: int) -> list[Tallies]:
        return folded((dense_in_turn(score, span) for span in spans[first:last]), within_budget)

    whole = merged([part for parts in in_slices(score_some, len(spans), cost * WORK_FOR_A_COST) for part in parts])
    within_budget(whole)
    return whole


def _tally_part(plan: Plan, table: Table) -> tuple[Tallies, Packed]:
    """Its conflicts come apart from its tallies."""
    facing = headings(table) if plan.max_turn >= 0 else None
    attributes = recoded(plan.attributes, table)
    plan = plan._replace(table=table, attributes=attributes, headings=facing, budget=current_budget())
    tallies = tally(plan)
    lists = tallies.lists._replace(**_NO_CONFLICTS)
    return tallies._replace(lists=lists), Held(plan.subject(), tallies.lists).packed()


def tally_parts(plan: Plan, parts: Parts, spool: Spool) -> Tallies:
    """`plan` is for the digest. The conflicts go to `spool` as each part is done."""

    def in_turn() -> Iterator[Tallies]:
        images, sent = 0, plan._replace(table=without_images(plan.table), budget=Budget())
        for tallies, conflicts in parts.each(partial(_tally_part, sent)):
            spool.add(conflicts)
            # What a worker sent may be read-only.
            comparisons = tallies.lists.comparisons.copy()
            comparisons["image"] += images
            images += len(tallies.lists.images)
            yield tallies._replace(lists=tallies.lists._replace(comparisons=comparisons))

    whole = merged(folded(in_turn(), partial(_check_held, plan.budget)))
    _check_held(plan.budget, whole)
    return whole
