"""The final boxes: what several labelers agree on."""

from typing import Unpack

import numpy as np

from rotiou.cpu.tree import group_by
from rotiou.inputs.arrays import as_count, as_number
from rotiou.inputs.conventions import ConventionFields
from rotiou.review.annotations import read_annotations
from rotiou.review.columns import named, split
from rotiou.review.fusion import fuse
from rotiou.review.given import Images
from rotiou.review.objects import Gathering, abstentions, plurality, viewers_of
from rotiou.review.pairing import pair_up
from rotiou.review.report import Consensus, FusedImage, FusedObject, Member
from rotiou.runtime.budget import current_budget

_KEPT, _REJECTED, _IGNORED = range(3)


def consensus(
    images: Images, threshold: float = 0.5, *, min_votes: int | None = None, **convention: Unpack[ConventionFields]
) -> Consensus:
    """One fused box for each object. `images` is as for `agreement`.

    An object is kept if `min_votes` labelers drew it, or by default half of those who saw its image.
    """
    threshold, budget = as_number(threshold, "threshold", 0, 1), current_budget()
    least = None if min_votes is None else as_count(min_votes, "min_votes", 1)
    work = read_annotations(images, convention)
    if not len(work.boxes):
        return Consensus([FusedImage(work.image_ids[at], [], [], []) for at in work.given_order.tolist()])
    pairing = pair_up(work, threshold, budget)
    gathering = Gathering(work, pairing, budget)
    objects = gathering.objects
    votes, viewers = objects.sizes, viewers_of(work, objects, abstentions(work, pairing, objects)[0])
    label, _, tied, _ = plurality(objects, work.label, len(work.label_names))

    boxes, leader = objects.members, objects.leader
    labelers = named(work.labeler_names, work.labeler[work.annotation[boxes]])
    members = list(map(Member, labelers, work.ids[boxes].tolist(), named(work.label_names, work.label[boxes])))
    columns = (
        fuse(work, objects, gathering.links).tolist(),
        named(work.label_names, label),
        votes.tolist(),
        split(members, objects.starts),
        ((tied > 0) | (2 * votes <= viewers) | (votes == 1)).tolist(),
    )
    fused = list(map(FusedObject, *columns))

    enough = 2 * votes >= viewers if least is None else votes >= min(least, len(boxes) + 1)
    fate = np.where(work.ignore[leader], _IGNORED, np.where(enough, _KEPT, _REJECTED))
    by_votes = np.argsort(-votes, kind="stable")
    order, starts = group_by((3 * work.image[work.annotation[leader]] + fate)[by_votes], 3 * len(work.image_ids))
    lists = split([fused[at] for at in by_votes[order].tolist()], starts)
    return Consensus(
        [
            FusedImage(
                work.image_ids[at],
                lists[3 * at + _KEPT],
                lists[3 * at + _REJECTED],
                [alone.members[0] for alone in lists[3 * at + _IGNORED]],
            )
            for at in work.given_order.tolist()
        ]
    )
