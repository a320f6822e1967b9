"""Threads, forks, budgets and imports."""

import gc
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import rotiou
from rotiou import collector_paused
from rotiou.runtime.threads import available_cores
from tests.engine.simulation import careful_project, one_image
from tests.engine.writing import DEG
from tests.families import boxes


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    return (done.stdout if done.returncode == 0 else done.stderr).strip()


def test_many_threads_at_once(rng, set_threads):
    set_threads(3)
    crowded, scene, project = boxes(rng, 600, 30), boxes(rng, 8000, 5000), careful_project(rng)
    calls = [
        lambda: rotiou.matrix(crowded, metric="giou", **DEG).tobytes(),
        lambda: rotiou.matrix(scene, min_value=0.1, **DEG).values.tobytes(),
        lambda: rotiou.nms(scene, scene[:, 2], **DEG).keep.tobytes(),
        lambda: rotiou.match(scene[:4000], scene[4000:], 0.2, **DEG),
        lambda: rotiou.agreement(project, **DEG),
        lambda: rotiou.consensus(project, **DEG),
    ]
    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(lambda call: call(), calls * 8))
    assert found == [call() for call in calls] * 8
    assert gc.isenabled()


def test_the_collector_runs_again_when_one_report_ends_as_another_starts(monkeypatch):
    first, really_enabled = collector_paused(), gc.isenabled
    first.__enter__()

    def first_ends_just_after_the_look():
        enabled = really_enabled()
        first.__exit__(None, None, None)
        return enabled

    monkeypatch.setattr(gc, "isenabled", first_ends_just_after_the_look)
    with collector_paused():
        pass
    enabled = really_enabled()
    gc.enable()
    assert enabled


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_gets_threads_of_its_own():
    code = """
import os, threading, numpy as np, rotiou
rows = np.random.default_rng(0).uniform(20, 50, (900, 5))
before = rotiou.matrix(rows, format="opencv")
if os.fork() == 0:
    print(np.array_equal(rotiou.matrix(rows, format="opencv"), before), threading.active_count() > 1, flush=True)
    os._exit(0)
print(os.wait()[1], rotiou.get_threads())
"""
    assert python(code, ROTIOU_THREADS="3").split() == ["True", "True", "0", "3"]


def test_the_library_imports_no_web_framework_and_checks_its_setting():
    code = """
import sys, rotiou
print({"fastapi", "starlette", "pydantic", "uvicorn", "rotiou_service", "torch"} & set(sys.modules))
try:
    rotiou.get_threads()
except rotiou.InputError as error:
    print(error)
"""
    assert python(code, ROTIOU_THREADS="0") == "set()\nROTIOU_THREADS: Expected a whole number of at least 1"


@pytest.mark.parametrize("count", [0, -1, 1.5, "2"])
def test_a_bad_thread_count_is_refused(set_threads, count):
    with pytest.raises(rotiou.InputError, match="at least 1"):
        set_threads(count)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "9900000 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert available_cores(tmp_path) == cores


CALLS = {
    "pairs": lambda rows: rotiou.iou(rows, rows, **DEG),
    "dense": lambda rows: rotiou.matrix(rows, **DEG),
    "sparse": lambda rows: rotiou.matrix(rows, min_value=0.1, **DEG),
    "nms": lambda rows: rotiou.nms(rows, np.ones(len(rows)), 0.99, **DEG),
    "soft_nms": lambda rows: rotiou.nms(rows, np.ones(len(rows)), method="gaussian", **DEG),
    "match": lambda rows: rotiou.match(rows, rows, **DEG),
    "agreement": lambda rows: rotiou.agreement(one_image(A=rows, B=rows), **DEG),
    "consensus": lambda rows: rotiou.consensus(one_image(A=rows, B=rows), **DEG),
}


@pytest.mark.parametrize("limit", ["work", "values"])
@pytest.mark.parametrize("name", CALLS)
def test_a_budget_stops_large_calls_only(rng, name, limit):
    rows = boxes(rng, 12_000, 4000)
    with rotiou.Budget(**{limit: 10_000}):
        CALLS[name](rows[:3])
        with pytest.raises(rotiou.LimitError, match="limit of 10,000"):
            CALLS[name](rows)


def test_a_budget_adds_up_its_calls_and_binds_only_its_own_block_and_thread(rng):
    rows = boxes(rng, 10)
    with rotiou.Budget(values=250) as budget, ThreadPoolExecutor(1) as pool:
        CALLS["dense"](rows)
        CALLS["dense"](rows)
        assert budget.values == 50
        assert pool.submit(CALLS["dense"], rows).result().size == 100
        with pytest.raises(rotiou.LimitError):
            CALLS["dense"](rows)
    assert CALLS["dense"](rows).size == 100


@pytest.mark.parametrize("spread", [30, 500])
def test_a_refused_call_on_threads_frees_its_memory_without_the_collector(rng, spread):
    rows = boxes(rng, 6000, spread)
    rotiou.matrix(rows[:500], min_value=0, **DEG)
    rotiou.set_threads(4)
    tracemalloc.start()
    try:
        with collector_paused():
            with suppress(rotiou.LimitError), rotiou.Budget(values=1_000_000):
                rotiou.matrix(rows, min_value=0, **DEG)
                pytest.fail("This was not refused")
            held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        rotiou.set_threads(None)
    assert held < 2_000_000 < peak
