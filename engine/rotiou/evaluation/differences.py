"""How sure it is that one model beats another: a paired bootstrap over the images."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from rotiou.evaluation.accumulator import average_precisions
from rotiou.evaluation.detections import HIT, VOID, detections_of
from rotiou.evaluation.figures import mean_or_none
from rotiou.evaluation.outcomes import Matched
from rotiou.evaluation.protocols import Settings
from rotiou.evaluation.results import Difference, ModelResult
from rotiou.inputs.arrays import Ints
from rotiou.review.intervals import t_quantile
from rotiou.runtime.budget import current_budget
from rotiou.runtime.threads import in_slices

_RESAMPLES = 400
# Detections at one threshold that are accumulated in the time of one pair of a dense matrix.
_STEPS_FOR_A_PAIR = 4

Figure = Callable[[Ints], float | None]


def _figure(matched: Matched, model: int, settings: Settings) -> Figure:
    """From how often each image is drawn, to the model's mAP or F1."""
    table, found, recalls = matched.table, detections_of(matched, model), settings.recalls
    truth_images, images = table.images_of(matched.truths), table.image_of_shapes()[found.shapes]
    counted, hits = images[found.marks[:, VOID] & 1 == 0], images[found.marks[:, HIT] & 1 > 0]
    labels, count, levels = table.label[matched.truths], len(table.label_names), len(settings.floors)

    def figure(times: Ints) -> float | None:
        if recalls is None:
            boxes = times[counted].sum() + times[truth_images].sum()
            return 2 * times[hits].sum() / boxes if boxes else None
        truths = np.bincount(labels, times[truth_images], count).astype(np.int64)
        return mean_or_none(average_precisions(found.marks, times[images], found.starts, truths, 0, levels, recalls)[0])

    return figure


def differences(
    matched: Matched, models: list[int], results: list[ModelResult], images: Ints, settings: Settings
) -> list[Difference]:
    """`images` are those of the truth, in an order that does not depend on the input's."""
    work = _RESAMPLES * (len(matched.outcomes) * len(settings.floors) // _STEPS_FOR_A_PAIR + len(models) * len(images))
    current_budget().spend(work, 8 * len(models) ** 2, "leave intervals out, or send fewer models or detections")
    figures = [_figure(matched, model, settings) for model in models]

    def resample(first: int, last: int) -> list[list[float | None]]:
        draws = (
            images[np.random.default_rng(seed).integers(len(images), size=len(images))] for seed in range(first, last)
        )
        counts = (np.bincount(drawn, minlength=len(matched.table.image_ids)) for drawn in draws)
        return [[figure(times) for figure in figures] for times in counts]

    rows = in_slices(resample, _RESAMPLES, work) if len(models) > 1 else []
    samples = np.array([row for some in rows for row in some], np.float64)
    points = [one.f1 if settings.recalls is None else one.map for one in results]
    # A resample of n images varies a little less than a new sample would.
    reach = t_quantile(len(images)) * (len(images) / max(len(images) - 1, 1)) ** 0.5
    found = []
    for a, b in combinations(range(len(models)), 2):
        first, second, gaps = points[a], points[b], samples[:, a] - samples[:, b]
        gap = None if first is None or second is None else first - second
        interval = None
        if gap is not None and len(images) > 1:
            half = reach * float(np.nanstd(gaps))
            interval = max(gap - half, -1.0), min(gap + half, 1.0)
        found.append(Difference((results[a].labeler, results[b].labeler), gap, interval))
    return found
