"""Scores one run of images in a single pass of compiled code."""

from typing import Any

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.comparisons import THRESHOLDS, by_comparison, match_at_each_threshold, pair_up
from rotiou.review.conflicts import FINDING, find_conflicts
from rotiou.review.listing import CONFLICT_VALUES, PARTY_VALUES, count_blame, list_conflicts, party_room
from rotiou.review.objects import Objects, gather, labels_of
from rotiou.review.overlaps import Given, Options, find_overlaps
from rotiou.review.records import MATCH, Records, Run
from rotiou.review.tallies import (
    add_coincidences,
    by_image_and_annotation,
    by_label_and_size,
    by_labeler,
    by_pair,
    count_comparisons,
    counted,
    sum_differences,
)
from rotiou.runtime.compiling import kernel, stage

# The steps that can be left out.
SWEEP, PAIRS, HABITS, ALPHA, FIND, LIST, MATCHES, COMPARISONS = (1 << bit for bit in range(8))
Rules = tuple[Floats, Floats, float]  # As for `find_conflicts`.
# The fields of `Tallies`, the matched shapes, the work done, and the values that the conflicts take.
Scored = tuple[tuple[Any, ...], Ints, int, int]
_LEVELS = len(THRESHOLDS)
_MATCHES_FIRST = 2.0**200


@stage
def _matched_shapes(run: Run, edges: Records, objects: Objects) -> Ints:
    """A row for each match: its two shapes as they were given, and the object of each."""
    rows, count = np.empty((len(edges), 4), np.int64), 0
    for edge in edges:
        if edge.kind == MATCH:
            rows[count, 0], rows[count, 1] = run.shapes[edge.u].source, run.shapes[edge.v].source
            rows[count, 2], rows[count, 3] = objects.of_shape[edge.u], objects.of_shape[edge.v]
            count += 1
    return rows[:count]


@stage
def _score(
    run: Run,
    boxes: Floats,
    rules: Rules,
    start: tuple[int, int],
    labeler_count: int,
    steps: int,
    limits: tuple[int, int],
) -> Scored:
    label_count, (max_work, max_values) = len(rules[0]), limits
    compared = by_comparison(run, rules[0])
    edges, sweep = compared.edges[: compared.starts[-1]], np.zeros((_LEVELS, 2), np.int64)
    work, values = pair_up(run, compared, max_work), 0
    if steps & SWEEP:
        sweep, done = match_at_each_threshold(run, compared, max_work - work)
        work += done
    comparisons = count_comparisons(run, compared, start[0])
    images, annotations = by_image_and_annotation(run, comparisons)
    labels, sizes, confused, excused = by_label_and_size(run, edges, label_count)
    # From the shapes that each threshold excuses, to how many more it counts than the call's own threshold does.
    for level in range(_LEVELS):
        sweep[level, 1] = excused - sweep[level, 1]

    pair_keys, pairs, places = by_pair(comparisons[: len(comparisons) if steps & PAIRS else 0], labeler_count)
    measured = len(comparisons) if steps & HABITS else 0
    differences = sum_differences(run, compared, comparisons[:measured], places, len(pairs), boxes)
    labelers = by_labeler(run, edges[: len(edges) if steps & HABITS else 0], labeler_count)

    findings, empty = np.empty(0, FINDING), np.empty(0, np.int64)
    firm = objects = Objects(empty, empty, empty)
    if steps & (ALPHA | FIND | MATCHES):
        firm, objects, done = gather(run, edges, _MATCHES_FIRST, max_work - work)
        work += done
    if steps & ALPHA:
        add_coincidences(firm, labels_of(run), labels)
    if steps & FIND:
        findings, count = find_conflicts(run, compared, firm, objects, rules, max_values // CONFLICT_VALUES)
        values = count * CONFLICT_VALUES
        values += party_room(run, findings, objects) * PARTY_VALUES if steps & LIST else 0
    for finding in findings:
        images[run.annotations[finding.annotation].image].conflicts += 1
    listed = len(findings) if steps & LIST and values <= max_values else 0
    conflicts, parties = list_conflicts(run, findings[:listed], objects, start)
    blame, mixups = count_blame(run, findings[: len(findings) if steps & HABITS else 0], label_count)
    matches = _matched_shapes(run, edges[: len(edges) if steps & MATCHES else 0], firm)
    kept = comparisons[: len(comparisons) if steps & COMPARISONS else 0].copy()

    added = labels, sizes, sweep, labelers
    keyed = pair_keys, pairs, differences, counted(confused), blame, mixups
    return (added, keyed, (images, annotations, kept, conflicts, parties)), matches, work, values


@kernel
def score_run(
    given: Given, id_keys: Ints, options: Options, rules: Rules, call: tuple[int, int, int, int, int, bool]
) -> tuple[Scored | None, bool, int, int]:
    """As `find_overlaps`, and on to the scores in the same call, which then needs the GIL only once.

    There are none if the search passed a limit, or must be made again with the run's ids. If the scores pass a limit,
    they are not whole.
    """
    first_image, first_shape, labeler_count, steps, max_values, has_ids = call
    found, tied, work, held = find_overlaps(given, id_keys, options)
    (max_work, most_held), scored = options[-2:], None
    if work <= max_work and 0 <= held <= most_held and not (tied and has_ids and not len(id_keys)):
        start, limits = (first_image, first_shape), (max_work - work, max_values)
        scored = _score(Run(*found), given[2], rules, start, labeler_count, steps, limits)
    return scored, tied, work, held
