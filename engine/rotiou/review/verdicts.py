"""Says who passes a target, without letting one labeler fail for another's mistakes.

Between peers, F1 belongs to a pair. It is held against one of the two only where the other pairs point to them.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Name
from rotiou.review.explanations import some
from rotiou.review.intervals import part_scores, wilson_bound
from rotiou.review.merging import Tallies
from rotiou.review.records import Records, record
from rotiou.review.report import Interval, LabelerScore, PartScore, Verdict

_ENTRY = record(matches=np.int64, boxes=np.int64)


class _Shared(NamedTuple):
    matches: int
    boxes: int


Partners = dict[int, _Shared]


def _by_interval(interval: Interval | None, target: float) -> Verdict:
    if interval is None or interval[0] < target <= interval[1]:
        return "undecided"
    return "pass" if interval[0] >= target else "fail"


def _fails_gold(score: LabelerScore, target: float) -> bool:
    return score.against_gold is not None and _by_interval(score.against_gold.f1_interval, target) == "fail"


def _partners(tallies: Tallies, count: int) -> dict[int, Partners]:
    partners: dict[int, Partners] = defaultdict(dict)
    pairs = tallies.keyed.pairs
    boxes = (pairs["lower_boxes"] + pairs["higher_boxes"]).tolist()
    for key, shared in zip(
        tallies.keyed.pair_keys.tolist(), map(_Shared, pairs["matches"].tolist(), boxes, strict=True), strict=True
    ):
        if shared.boxes:
            partners[key // count][key % count] = partners[key % count][key // count] = shared
    return partners


def _surely_reached(matches: int, boxes: int) -> float:
    """A lower bound of an F1, with a trial for every two boxes."""
    return wilson_bound(2 * matches / boxes, boxes / 2, -1.96)


def _partners_elsewhere(partners: Partners, scores: list[LabelerScore]) -> float | None:
    """How well a labeler's partners surely agree with everyone else. None if they work with nobody else."""
    weighted = weight = 0.0
    for partner, shared in partners.items():
        if boxes := scores[partner].boxes - shared.boxes:
            weighted += shared.boxes * _surely_reached(scores[partner].matches - shared.matches, boxes)
            weight += shared.boxes
    return weighted / weight if weight else None


def _short_without_any_one(partners: Partners, target: float) -> bool:
    matches, boxes = (sum(column) for column in zip(*partners.values(), strict=True))
    return all(2 * (matches - one.matches) < target * (boxes - one.boxes) for one in partners.values())


def _without(outliers: set[int], comparisons: Records, count: int) -> list[PartScore]:
    """Each labeler's figure against all partners but these."""
    own = np.concatenate((comparisons["first_labeler"], comparisons["second_labeler"])).astype(np.int64)
    other = np.concatenate((comparisons["second_labeler"], comparisons["first_labeler"]))
    kept = ~np.isin(other, list(outliers))
    keys, entry = np.unique((np.tile(comparisons["image"], 2) * count + own)[kept], return_inverse=True)
    entries, boxes = np.zeros(len(keys), _ENTRY), comparisons["first_boxes"] + comparisons["second_boxes"]
    for name, column in ("matches", comparisons["matches"]), ("boxes", boxes):
        entries[name] = np.bincount(entry, np.tile(column, 2)[kept], len(keys))
    return part_scores(keys % count, count, entries)


def _judge_peers(scores: list[LabelerScore], tallies: Tallies, gold: int, target: float) -> list[str]:
    partners = _partners(tallies, len(scores))
    elsewhere = {at: _partners_elsewhere(own, scores) for at, own in partners.items()}
    outliers = {
        at
        for at, one in enumerate(scores)
        if at != gold and one.f1 is not None and one.f1_interval
        if one.f1 < target and one.f1_interval[1] < (elsewhere[at] or 0.0)
    }
    fairer = _without(outliers, tallies.lists.comparisons, len(scores)) if outliers else []
    relieved: list[Name] = []
    unplaced: list[Name] = []
    for at, one in enumerate(scores):
        if one.verdict in (None, "pass") or at not in partners or _fails_gold(one, target):
            continue
        judges = partners[at]
        if at not in outliers and not outliers.isdisjoint(judges):
            judges = {partner: shared for partner, shared in judges.items() if partner not in outliers}
            one.verdict_basis, one.verdict = fairer[at], _by_interval(fairer[at].f1_interval, target)
            relieved.append(one.labeler)
        if one.verdict == "fail":
            if len(judges) == 1:
                is_theirs = at in outliers and outliers.isdisjoint(judges)
            else:
                is_theirs = elsewhere[at] is not None and _short_without_any_one(judges, target)
            if not is_theirs:
                one.verdict = "undecided"
                unplaced.append(one.labeler)
    warnings = []
    if relieved:
        warnings.append(
            f"The verdicts of {some(relieved)} leave out their comparisons with "
            f"{some([scores[at].labeler for at in sorted(outliers)])}, whose partners agree clearly better with others."
        )
    if unplaced:
        warnings.append(
            f"The verdicts of {some(unplaced)} are undecided though they miss the target: two labelers alone cannot be "
            "told apart, so nothing shows whose work is off. Add gold, or a third labeler, on some of their images."
        )
    return warnings


def give_verdicts(scores: list[LabelerScore], tallies: Tallies, gold: int, target: float) -> list[str]:
    """Sets each labeler's verdict, and returns the warnings that explain them."""
    for at, one in enumerate(scores):
        one.verdict = None if at == gold else _by_interval(one.f1_interval, target)
        # Peers can share a mistake, and gold cannot.
        if one.between_peers and _fails_gold(one, target):
            one.verdict_basis, one.verdict = one.against_gold, "fail"
    is_open = any(one.between_peers and one.f1_interval and one.verdict != "pass" for one in scores)
    return _judge_peers(scores, tallies, gold, target) if is_open else []
