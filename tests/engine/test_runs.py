"""A project is scored a run of images at a time, and neither the split nor the threads show in the result."""

import time
from dataclasses import asdict
from typing import get_args

import pytest

import rotiou
from benchmarks import workloads
from rotiou.review import merging, plans, runs, scoring
from tests.engine.simulation import messy_project, one_image, with_attributes
from tests.engine.writing import DEG

OPTIONS = {"target": 0.5, "max_turn": 5, "tolerance": 1, "text_attributes": ["name"], **DEG}


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("gold", [{}, {"gold": "A"}, {"partial_gold": "A"}])
def test_any_split_and_thread_count_give_the_same_bits(rng, monkeypatch, set_threads, on_grid, gold):
    project = with_attributes(rng, messy_project(rng, on_grid, images=150))
    whole = rotiou.agreement(project, **gold, **OPTIONS), rotiou.consensus(project, **DEG)
    monkeypatch.setattr(plans, "WORK_FOR_A_COST", 10**6)
    monkeypatch.setattr(merging, "_LEAST_BYTES", 10_000)
    for cost, threads in (1, 1), (1, 3), (170, 2), (2000, 5):
        monkeypatch.setattr(runs, "RUN_COST", cost)
        set_threads(threads)
        assert (rotiou.agreement(project, **gold, **OPTIONS), rotiou.consensus(project, **DEG)) == whole


@pytest.mark.parametrize("include", [[], *([name] for name in get_args(rotiou.Section)), ["pairs", "conflicts"]])
def test_include_changes_only_what_is_left_out(rng, include):
    project = with_attributes(rng, messy_project(rng, images=20))
    whole, part = (asdict(rotiou.agreement(project, include=wanted, **OPTIONS)) for wanted in (None, include))
    assert all(whole[name] for name in get_args(rotiou.Section))
    assert set(part.pop("warnings")) <= set(whole.pop("warnings"))
    assert part == whole | {name: None for name in get_args(rotiou.Section) if name not in include}


@pytest.mark.parametrize(("labelers", "images", "objects"), [(200, 20, 10), (50, 200, 20)])
def test_honeypots_fit_the_services_default_budget(labelers, images, objects):
    with rotiou.Budget(work=400_000_000, values=4096 * 4096):
        report = rotiou.agreement(workloads.project(images, objects, labelers), target=0.8, format="opencv")
    assert len(report.pairs) == labelers * (labelers - 1) // 2


def test_the_budget_of_values_holds_for_a_run_and_not_for_their_sum():
    with rotiou.Budget(values=200_000):
        assert rotiou.agreement(workloads.project(400, 10, 10), include=[], format="opencv").matches > 100_000


def test_a_refusal_names_a_remedy_that_agreement_has():
    with rotiou.Budget(values=200_000), pytest.raises(rotiou.LimitError, match="leave conflicts out of include"):
        rotiou.agreement(workloads.project(400, 10, 10), format="opencv")
    with rotiou.Budget(values=1000), pytest.raises(rotiou.LimitError, match=r"too many labelers.*fewer") as caught:
        rotiou.agreement(workloads.project(1, 10, 50), format="opencv")
    assert "min_value" not in str(caught.value)


def test_one_dense_image_is_refused_without_a_budget(monkeypatch):
    monkeypatch.setattr(runs, "_MOST_VALUES", 30_000)
    heap = workloads.boxes(300, 5)
    with pytest.raises(rotiou.LimitError, match=r"image 'only'.*overlap each other"):
        rotiou.agreement(one_image(A=heap, B=heap), format="opencv")


def test_threads_score_dense_images_one_at_a_time(monkeypatch, set_threads):
    heap, score_run, busy, most_busy = workloads.boxes(150, 5), scoring.score_run, [], []
    project = [one_image(A=heap, B=heap)[0] | {"id": id} for id in range(8)]
    whole = rotiou.agreement(project, format="opencv"), rotiou.consensus(project, format="opencv")

    def watched(given, id_keys, options, *more):
        if options[-1] > runs._SHARED_VALUES:
            busy.append(1)
            time.sleep(0.01)
            most_busy.append(len(busy))
            busy.pop()
        return score_run(given, id_keys, options, *more)

    monkeypatch.setattr(scoring, "score_run", watched)
    monkeypatch.setattr(plans, "WORK_FOR_A_COST", 10**6)
    monkeypatch.setattr(runs, "RUN_COST", 1)
    monkeypatch.setattr(runs, "_SHARED_VALUES", 1000)
    set_threads(4)
    assert (rotiou.agreement(project, format="opencv"), rotiou.consensus(project, format="opencv")) == whole
    assert most_busy == [1] * 8
