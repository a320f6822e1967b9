"""Gathers a run's shapes into objects for the consensus, and counts the votes on each."""

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.comparisons import link_kind
from rotiou.review.objects import Objects, abstentions, gather, plurality, roll_call
from rotiou.review.records import MATCH, UNPAIRED, Found, Records, Run, record
from rotiou.runtime.compiling import kernel, stage

# `central` is the member that overlaps the others most, or gold's. `firm_votes` are those of the largest set of
# members that reach the threshold with each other, without near misses.
VOTE = record(
    image=np.int64, central=np.int64, viewers=np.int64, firm_votes=np.int64, ignore=bool, is_gold=bool, has_gold=bool
)


@stage
def _central_members(run: Run, objects: Objects) -> Ints:
    closeness, central = np.zeros(len(run.shapes)), np.empty(len(objects.starts) - 1, np.int64)
    for edge in run.edges:
        if edge.kind >= MATCH and objects.of_shape[edge.u] == objects.of_shape[edge.v]:
            closeness[edge.u] += edge.iou
            closeness[edge.v] += edge.iou
    for index in range(len(central)):
        central[index] = objects.members[objects.starts[index]]
        for shape in objects.members[objects.starts[index] : objects.starts[index + 1]]:
            central[index] = shape if closeness[shape] > closeness[central[index]] else central[index]
    return central


@kernel
def commonest(members: Ints, starts: Ints, values: Ints, value_count: int) -> Ints:
    """Two rows, by object: its commonest value that is not negative, or else -1; and 1 if that is a tie."""
    objects, counts = Objects(members, members, starts), np.zeros(value_count + 1, np.int64)
    winners = np.empty((2, len(starts) - 1), np.int64)
    for index in range(len(starts) - 1):
        winners[0, index], _, winners[1, index], _, _ = plurality(objects, index, values, counts)
    return winners


@kernel
def vote(found: Found, thresholds: Floats, gold: int, max_work: int) -> tuple[Records, Ints, Ints, int]:
    """A record for each object, its members as they were given, where each object starts, and the work done.

    Shapes are linked closest first. The most matches, as agreement counts them, would at a low threshold pair each
    of a row of parked cars with its neighbour.
    """
    run = Run(*found)
    for edge in run.edges:
        is_own = run.shapes[edge.u].annotation == run.shapes[edge.v].annotation
        edge.kind = UNPAIRED if is_own else link_kind(run, edge, thresholds)
    # At the usual thresholds this puts matches first. At low ones, a sliver does not outrank another class in place.
    firm, objects, work = gather(run, run.edges, 2.0, max_work)
    abstained, central = abstentions(run, run.edges, objects), _central_members(run, objects)
    votes, present = np.empty(len(central), VOTE), np.full(len(run.annotations), -1)
    counts = np.zeros(len(firm.starts), np.int64)
    for index, own in enumerate(votes):
        leader = run.shapes[objects.members[objects.starts[index]]]
        annotation = run.annotations[leader.annotation]
        own.image, own.ignore, own.is_gold = annotation.image, leader.ignore, annotation.labeler == gold
        own.has_gold = run.annotations[run.images[annotation.image].first_annotation].labeler == gold
        own.central = leader.source if own.is_gold else run.shapes[central[index]].source
        own.viewers = roll_call(run, objects, abstained, index, present)
        own.firm_votes = plurality(objects, index, firm.of_shape, counts)[1]
    for at, shape in enumerate(objects.members):
        objects.members[at] = run.shapes[shape].source
    return votes, objects.members, objects.starts, work
