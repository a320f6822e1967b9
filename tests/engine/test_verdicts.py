"""Who passes and who fails, for simulated labelers. `pytest -s` prints the rates."""

import numpy as np
import pytest

import rotiou

TRIALS = 100


def grid(places):
    return np.asarray(places, float)[:, None] * [20, 0, 0, 0] + [0, 0, 10, 10]


def drawn(rng, name, count, skips=0.0, invents=0.0, mislabels=0.0):
    seen = np.flatnonzero(rng.random(count) >= skips)
    invented = 1000 + rng.choice(10_000, rng.poisson(invents * count), replace=False)
    labels = np.r_[rng.random(len(seen)) < mislabels, invented * 0].astype(int)
    return {"labeler": name, "boxes": grid(np.r_[seen, invented]), "labels": labels}


def project(rng, habits, images=50, objects=10, viewers=None):
    def scene(id):
        names, count = rng.choice(list(habits), viewers or len(habits), replace=False).tolist(), rng.poisson(objects)
        return {"id": id, "annotations": [drawn(rng, name, count, **habits[name]) for name in names]}

    return [scene(id) for id in range(images)]


def score(images, target=0.85, **options):
    report = rotiou.agreement(images, target=target, format="xywh", **options)
    return report, {one.labeler: one for one in report.labelers}


GOOD = {"skips": 0.04, "invents": 0.02, "mislabels": 0.02}
BAD = {"skips": GOOD | {"skips": 0.5}, "invents": GOOD | {"invents": 1}, "mislabels": GOOD | {"mislabels": 0.35}}


@pytest.mark.parametrize("habit", BAD)
@pytest.mark.parametrize(("good", "viewers", "images"), [(2, 3, 50), (2, 3, 20), (4, 5, 50), (4, 2, 120)])
def test_one_bad_partner_fails_alone(rng, habit, good, viewers, images):
    habits = dict.fromkeys("ABCD"[:good], GOOD) | {"bad": BAD[habit]}
    trials = [score(project(rng, habits, images, viewers=viewers), include=["labelers"])[1] for _ in range(TRIALS)]
    bad = np.mean([scores.pop("bad").verdict == "fail" for scores in trials])
    others = np.array([one.verdict for scores in trials for one in scores.values()])
    failed, passed = np.mean(others == "fail"), np.mean(others == "pass")
    print(f"\n{habit}, {viewers} of {good + 1} on {images}: bad fails {bad:.0%}, good {failed:.0%}, pass {passed:.0%}")
    assert bad >= 0.9
    assert failed <= 0.05


def test_two_who_agree_pass_beside_a_third_who_skips(rng):
    report, scores = score(project(rng, {"A": {}, "B": {}, "C": {"skips": 0.8}}))
    assert [one.verdict for one in scores.values()] == ["pass", "pass", "fail"]
    assert (scores["A"].f1 < 0.85, scores["A"].verdict_basis.f1, scores["C"].verdict_basis) == (True, 1, None)
    assert "'A', 'B' leave out their comparisons with 'C'" in report.warnings[0]


def test_two_alone_cannot_be_told_apart(rng):
    report, scores = score(project(rng, {"A": {}, "B": {"skips": 0.8}}))
    assert [one.verdict for one in scores.values()] == ["undecided"] * 2
    assert "two labelers alone cannot be told apart" in report.warnings[0]
    assert [one.verdict for one in score(project(rng, {"A": GOOD, "B": GOOD}))[1].values()] == ["pass"] * 2


@pytest.mark.parametrize("bad", ["hub", "spokes"])
def test_nobody_fails_where_all_work_only_with_one_reviewer(rng, bad):
    hub, spoke = (BAD["skips"], GOOD) if bad == "hub" else (GOOD, BAD["skips"])
    images = [one | {"id": f"{name}{one['id']}"} for name in "ABC" for one in project(rng, {"hub": hub, name: spoke})]
    assert {one.verdict for one in score(images)[1].values()} == {"undecided"}


def test_three_who_all_disagree_all_fail(rng):
    assert {one.verdict for one in score(project(rng, dict.fromkeys("ABC", BAD["skips"])))[1].values()} == {"fail"}


def test_a_good_labeler_between_two_bad_ones_does_not_fail(rng):
    scores = score(project(rng, {"A": {}, "B": BAD["skips"], "C": BAD["invents"]}, images=100))[1]
    assert [one.verdict for one in scores.values()] == ["undecided", "fail", "fail"]


def test_a_flawless_labeler_passes_where_a_worse_one_does():
    def annotations(id):
        counts = {"gold": 20, "flawless": 20, "misses": 20 - (id < 20)}
        return [{"labeler": name, "boxes": grid(range(count))} for name, count in counts.items()]

    scores = score([{"id": id, "annotations": annotations(id)} for id in range(50)], 0.95, gold="gold")[1]
    assert scores["flawless"].verdict == "pass"
    assert scores["flawless"].f1_interval[0] >= scores["misses"].f1_interval[0]


def honeypots(on_gold, elsewhere, golden):
    def annotations(id):
        places = {"gold": range(20), **on_gold} if id < golden else elsewhere
        return [{"labeler": name, "boxes": grid(own)} for name, own in places.items()]

    return [{"id": id, "annotations": annotations(id)} for id in range(100)]


def test_partial_gold_covers_every_image():
    images = honeypots({"A": range(20), "B": range(20)}, {"A": range(20), "B": range(20, 40)}, golden=3)
    report, scores = score(images, partial_gold="gold")
    assert (report.matches, report.boxes, report.gold) == (2 * 3 * 20, 2 * 3 * 40 + 97 * 40, "gold")
    for whole in report, scores["A"], scores["B"]:
        assert (whole.against_gold.f1, whole.against_gold.images) == (1, 3)
        assert (whole.between_peers.f1, whole.between_peers.images) == (0, 97)
    assert [one.verdict for one in scores.values()] == ["undecided", "undecided", None]
    named = score(images, gold="gold")[1]["A"]
    assert (named.f1, named.images, named.against_gold.images, named.between_peers) == (1, 100, 3, None)


def test_peers_who_share_a_mistake_fail_against_gold():
    images = honeypots({"A": range(9), "B": range(9)}, {"A": range(9), "B": range(9)}, golden=5)
    scores = score(images, partial_gold="gold")[1]
    assert scores["A"].f1 > 0.9
    assert (scores["A"].verdict, scores["A"].verdict_basis) == ("fail", scores["A"].against_gold)


def test_partial_gold_is_the_sum_of_its_two_parts(rng):
    images = project(rng, {"gold": {}, "A": GOOD, "B": BAD["mislabels"], "C": BAD["invents"]}, viewers=3)
    golden = [one for one in images if any(a["labeler"] == "gold" for a in one["annotations"])]
    rest = [one for one in images if not any(one is other for other in golden)]
    whole, parts = score(images, partial_gold="gold")[0], (score(golden, gold="gold")[0], score(rest)[0])
    assert [whole.against_gold.f1_interval, whole.between_peers.f1_interval] == [one.f1_interval for one in parts]
    assert sorted(map(str, whole.conflicts)) == sorted(str(one) for part in parts for one in part.conflicts)
    for at, row in enumerate(whole.confusion):
        assert row.missed == sum(part.confusion[at].missed for part in parts)
        assert row.extra == sum(part.confusion[at].extra for part in parts)
