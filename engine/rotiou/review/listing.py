"""Turns findings into the flat lists of conflicts and of the shapes that each involves, and counts the blame."""

import numpy as np

from rotiou.cpu.ordering import group_by
from rotiou.inputs.arrays import Ints
from rotiou.review.conflicts import CONFLICT_TYPES, HEADING, WRONG_LABEL
from rotiou.review.objects import Objects
from rotiou.review.records import INDEX, Records, Run, record
from rotiou.review.tallies import counted
from rotiou.runtime.compiling import helper, stage

# `parties` is how many of the parties are this conflict's. The first is the one that it is about. `labeler` is
# the one who is blamed, and `aspect` the one that differs; each is -1 for none.
CONFLICT = record(type=np.uint8, labeler=np.int32, aspect=np.int32, parties=INDEX, image=np.int64, iou=float)
# `shape` is the place in the table, and `place` that in its annotation. They and `label` are -1 for a gap.
PARTY = record(labeler=np.int32, label=np.int32, place=np.int32, shape=np.int64)
# What a conflict, and each party in it, costs to hold and to report, in the budget's values.
CONFLICT_VALUES, PARTY_VALUES = 20, 4
TYPE_COUNT = len(CONFLICT_TYPES)


@helper
def _named_members(run: Run, finding: Records, objects: Objects) -> tuple[int, int]:
    """The members of its object that a conflict names: only the first, where there is gold."""
    if finding.object < 0:
        return 0, 0
    start = objects.starts[finding.object]
    has_gold = run.images[run.annotations[finding.annotation].image].has_gold
    return start, start + 1 if has_gold else objects.starts[finding.object + 1]


@helper
def party_room(run: Run, findings: Records, objects: Objects) -> int:
    room = 0
    for finding in findings:
        start, stop = _named_members(run, finding, objects)
        room += 2 + stop - start
    return room


@helper
def _set_party(party: Records, run: Run, shape: int, first_shape: int) -> None:
    own = run.shapes[shape]
    party.labeler, party.label = run.annotations[own.annotation].labeler, own.label
    party.place, party.shape = own.place, first_shape + own.source


@stage
def list_conflicts(run: Run, findings: Records, objects: Objects, start: tuple[int, int]) -> tuple[Records, Records]:
    """Image by image. `start` is the run's first image and its first shape in the table."""
    images = np.empty(len(findings), np.int64)
    for at, finding in enumerate(findings):
        images[at] = run.annotations[finding.annotation].image
    conflicts, parties = np.empty(len(findings), CONFLICT), np.empty(party_room(run, findings, objects), PARTY)
    count = 0
    for at, index in enumerate(group_by(images, len(run.images))[0]):
        finding = findings[index]
        conflict, annotation, first = conflicts[at], run.annotations[finding.annotation], count
        if finding.shape < 0:
            gap = parties[count]
            gap.labeler, gap.label, gap.place, gap.shape = annotation.labeler, -1, -1, -1
            count += 1
        begin, end = _named_members(run, finding, objects)
        for step in range(-2, end - begin):
            shape = finding.shape if step == -2 else finding.other if step == -1 else objects.members[begin + step]
            if shape >= 0 and (step < 0 or (shape != finding.shape and shape != finding.other)):
                _set_party(parties[count], run, shape, start[1])
                count += 1
        conflict.type, conflict.labeler = finding.type, annotation.labeler if finding.blamed else -1
        conflict.aspect = finding.detail if finding.type >= HEADING else -1
        conflict.parties, conflict.image, conflict.iou = count - first, start[0] + annotation.image, finding.iou
    return conflicts, parties[:count]


@stage
def count_blame(run: Run, findings: Records, label_count: int) -> tuple[Ints, Ints]:
    """Counts under the keys labeler * types + type, and (labeler * labels + expected) * labels + drawn."""
    by_type, mixups = np.empty(len(findings), np.int64), np.empty(len(findings), np.int64)
    blamed = mixed = 0
    for finding in findings:
        labeler = run.annotations[finding.annotation].labeler
        by_type[blamed], blamed = labeler * TYPE_COUNT + finding.type, blamed + finding.blamed
        if finding.blamed and finding.type == WRONG_LABEL:
            mixups[mixed] = (labeler * label_count + finding.detail) * label_count + run.shapes[finding.shape].label
            mixed += 1
    return counted(by_type[:blamed]), counted(mixups[:mixed])
