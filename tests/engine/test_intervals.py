"""How often the 95% interval holds the true F1, for simulated labelers. `pytest -s` prints the figures."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import t

import rotiou
from rotiou.review.intervals import f1_samples

IMAGES, TRIALS, LABELERS = 50, 4000, 3
# The objects in each image, and the chance that a labeler finds one there.
REGIMES = {
    "even": lambda rng, n: (rng.poisson(10, n), np.full(n, 0.85)),
    "easy and hard images": lambda rng, n: (rng.poisson(10, n), rng.beta(4, 1, n)),
    "few objects": lambda rng, n: (rng.poisson(1, n), rng.beta(8, 2, n)),
    "uneven counts": lambda rng, n: (np.ceil(rng.lognormal(2, 1, n)).astype(int), rng.beta(8, 2, n)),
    "very uneven counts": lambda rng, n: (np.ceil(rng.lognormal(1.5, 1.5, n)).astype(int), rng.beta(8, 2, n)),
    "crowded images are harder": lambda rng, n: (
        counts := np.ceil(rng.lognormal(2, 1, n)).astype(int),
        rng.beta(8, 1 + counts / 10),
    ),
    "poor labelers": lambda rng, n: (rng.poisson(6, n), rng.beta(2, 4, n)),
    "near perfect": lambda rng, n: (rng.poisson(10, n), rng.beta(49, 1, n)),
    "rare bad images": lambda rng, n: (rng.poisson(10, n), np.where(rng.random(n) < 0.05, 0.5, 0.98)),
}


def f1_intervals(group, count, matches, boxes):
    return f1_samples(group, count, matches, boxes)[["low", "high"]].tolist()


def simulate(rng, regime, images):
    """Each object's image, and which labelers found it."""
    counts, chance = regime(rng, images)
    image = np.repeat(np.arange(images), counts)
    return image, rng.random((LABELERS, len(image))) < chance[image]


def tallies(image, found, images, pairs):
    matches = sum(np.bincount(image[found[a] & found[b]], minlength=images) for a, b in pairs)
    return matches, sum(np.bincount(image[found[side]], minlength=images) for pair in pairs for side in pair)


ALL_PAIRS = list(combinations(range(LABELERS), 2))
SCOPES = {"headline": ALL_PAIRS, "one labeler": [pair for pair in ALL_PAIRS if 0 in pair]}


def coverages(name, image, found):
    for scope, pairs in SCOPES.items():
        matches, boxes = tallies(image, found, IMAGES * TRIALS, pairs)
        truth = 2 * matches.sum() / boxes.sum()
        low, high = np.array(f1_intervals(np.repeat(np.arange(TRIALS), IMAGES), TRIALS, matches, boxes)).T
        coverage = np.mean((low <= truth) & (truth <= high))
        print(f"\n{name}, {scope}: F1 {truth:.2f}, covered {coverage:.1%}, mean width {np.mean(high - low):.4f}")
        yield coverage


@pytest.mark.parametrize("regime", REGIMES)
def test_coverage_at_50_images(rng, regime):
    for coverage in coverages(regime, *simulate(rng, REGIMES[regime], IMAGES * TRIALS)):
        # To cover the samples that hold no rare bad image, an interval must be generous with the rest.
        assert 0.93 <= coverage <= (1 if regime == "rare bad images" else 0.98)


def test_a_usual_interval_is_no_wider_than_it_has_to_be(rng):
    matches, boxes = tallies(*simulate(rng, REGIMES["even"], IMAGES * TRIALS), IMAGES * TRIALS, ALL_PAIRS)
    low, high = np.array(f1_intervals(np.repeat(np.arange(TRIALS), IMAGES), TRIALS, matches, boxes)).T
    true_spread = np.std(2 * matches.reshape(TRIALS, -1).sum(axis=1) / boxes.reshape(TRIALS, -1).sum(axis=1))
    assert np.mean(high - low) < 4 / 3 * 2 * 1.96 * true_spread


@pytest.mark.parametrize("images", [2, 3, 10, 50, 400])
def test_nobody_has_a_higher_lower_bound_than_a_flawless_labeler(rng, images):
    for _ in range(300):
        gold = rng.poisson(rng.choice([0.7, 3, 20, 500]), images) + (np.arange(images) < 2)
        missed = rng.binomial(gold, rng.choice([0, 0.001, 0.02, 0.3]))
        extra = rng.poisson(rng.choice([0, 0.05, 1]), images) if rng.random() < 0.8 else np.ones(images, int)
        matches, boxes = np.r_[gold, gold - missed], np.r_[2 * gold, 2 * gold - missed + extra]
        (flawless, _), (other, _) = f1_intervals(np.repeat([0, 1], images), 2, matches, boxes)
        assert flawless >= other


@pytest.mark.parametrize("images", [2, 3, 8, 11, 12, 40, 1000])
def test_a_plain_sample_gets_students_interval(images):
    """With equal images of very many boxes, Wilson's interval is the mean, give or take t standard errors."""
    shares = np.resize([0.3, 0.3001], images * 2)[:images]
    ((low, high),) = f1_intervals(
        np.zeros(images, int), 1, np.rint(shares * 1e8).astype(int), np.full(images, 2 * 10**8)
    )
    error = np.std(shares, ddof=1) / images**0.5
    assert (high - low) / 2 == pytest.approx(t.ppf(0.975, images - 1) * error, rel=1e-4)


@pytest.mark.parametrize("regime", REGIMES)
def test_the_report_gives_the_intervals_that_were_simulated(rng, regime):
    image, found = simulate(rng, REGIMES[regime], IMAGES)
    rows = np.arange(len(image))[:, None] * [2, 0, 0, 0] + [0, 0, 1, 1]
    project = [
        {"id": at, "annotations": [{"labeler": k, "boxes": rows[own & (image == at)]} for k, own in enumerate(found)]}
        for at in range(IMAGES)
    ]
    report = rotiou.agreement(project, format="xywh")
    for score, pairs in zip((report, report.labelers[0]), SCOPES.values(), strict=True):
        expected = f1_intervals(np.zeros(IMAGES, int), 1, *tallies(image, found, IMAGES, pairs))[0]
        assert score.f1_interval == pytest.approx(expected)


@pytest.mark.parametrize("matches", [0, 5])
def test_the_interval_does_not_collapse_at_0_or_1(matches):
    ((low, high),) = f1_intervals(np.zeros(IMAGES, int), 1, np.full(IMAGES, matches), np.full(IMAGES, 10))
    assert 0 <= low <= matches / 5 <= high <= 1
    assert 0.03 < high - low < 0.1
