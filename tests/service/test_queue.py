import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rotiou
from rotiou_service.api.answering import answer, answer_together, merge_key, request_of
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import ROUTES
from rotiou_service.runtime.metrics import Board
from rotiou_service.runtime.queueing import Full, Ledger, Queue
from rotiou_service.settings import Settings
from tests.service.checks import eventually, head, metric, problem, raw
from tests.serving import running_server

OPENCV = {"format": "opencv"}


def call_of(path, body):
    return Call(ROUTES[path], json.dumps(body).encode(), Settings())


def with_queue(scenario, max_work=10**9):
    """Runs `scenario(queue)` and returns the batches that were run."""
    batches, meter = [], Board(1).meter(0)

    async def run(items):
        batches.append(items)
        await asyncio.sleep(0)
        return [-item for item in items]

    asyncio.run(scenario(Queue(run, max_work, Ledger(1, meter), meter)))
    return batches


def test_waiting_jobs_with_one_key_run_together_and_the_rest_in_order():
    async def scenario(queue):
        results = [queue.submit(item, 1, key) for item, key in enumerate(["x", None, "y", "x", None, "y"])]
        assert await asyncio.gather(*results) == [0, -1, -2, -3, -4, -5]

    assert with_queue(scenario) == [[0, 3], [1], [2, 5], [4]]


@pytest.mark.parametrize("runners", [1, 2])
def test_no_more_run_at_once_than_there_are_runners(runners):
    running, counts, meter = set(), [], Board(1).meter(0)

    async def run(items):
        running.update(items)
        counts.append(len(running))
        await asyncio.sleep(0.001)
        running.difference_update(items)
        return items

    async def scenario():
        queue = Queue(run, 10**9, Ledger(1, meter), meter, runners)
        for _ in range(2):
            assert await asyncio.gather(*(queue.submit(item, 1) for item in range(7))) == list(range(7))

    asyncio.run(scenario())
    assert max(counts) == runners


def test_an_abandoned_job_is_never_run_and_frees_its_room():
    async def scenario(queue):
        first, second = queue.submit(1, 10**6), queue.submit(2, 10**6)
        with pytest.raises(Full):
            queue.submit(3, 10**6)
        second.cancel()
        await asyncio.sleep(0)
        assert await asyncio.gather(first, queue.submit(4, 10**6)) == [-1, -4]

    assert with_queue(scenario, 2 * 10**6) == [[1], [4]]


@pytest.mark.parametrize("bad", [False, True])
@pytest.mark.parametrize("path", ["/ciou", "/loss"])
def test_merged_requests_get_their_own_replies(path, bad, boxes, monkeypatch):
    bodies = [{"a": boxes(count), "b": boxes(count), **OPENCV} for count in (3, 1, 7)]
    bodies[1]["b"][0][2] *= -1 if bad else 1
    calls = [call_of(path, body) for body in bodies]
    alone = [answer(call) for call in calls]
    assert [reply.status for reply in alone] == [200, 422 if bad else 200, 200]
    assert len({merge_key(call) for call in calls}) == 1
    name, sizes = "loss" if path == "/loss" else "pairwise", []
    engine = getattr(rotiou, name)
    monkeypatch.setattr(rotiou, name, lambda a, b, **options: sizes.append(len(a)) or engine(a, b, **options))
    assert answer_together(calls) == alone
    assert sizes == ([11, 3, 1, 7] if bad else [11])


def test_requests_that_differ_in_more_than_rows_are_not_merged(boxes):
    body = {"a": boxes(2), "b": boxes(2), **OPENCV}
    variants = [{}, {"format": "detectron2"}, {"enclosure": "aabb"}, {"b_convention": {"format": "torchvision"}}]
    calls = [call_of(path, body | change) for path in ("/giou", "/diou") for change in variants]
    for call in calls:
        request_of(call)
    assert len({merge_key(call) for call in calls}) == len(calls)


@pytest.fixture(scope="module")
def queued():
    """Everything is queued, and one unread matrix is more than its ledger allows."""
    with running_server(inline_bytes=0, workers=1, queue_bytes=1_000_000, queue_work=1_000_000) as running:
        yield running


def unread_matrix(running, boxes):
    body = json.dumps({"a": boxes(2000), **OPENCV}).encode()
    return raw(running, head("/matrix", len(body), "accept: application/x-npy\r\n") + body)


def test_a_client_that_does_not_read_fills_the_ledger_until_it_leaves(queued, boxes):
    small = {"a": boxes(1), **OPENCV}
    with unread_matrix(queued, boxes):
        eventually(lambda: metric(queued, "rotiou_queue_bytes") > 30e6)
        refused = queued.client.post("/matrix", json=small)
        assert (problem(refused, 429)["type"], refused.headers["retry-after"]) == ("queue_full", "1")
    eventually(lambda: metric(queued, "rotiou_queue_bytes") == 0)
    assert queued.client.post("/matrix", json=small).json()["values"] == [[1]]
    assert metric(queued, "rotiou_requests_total", status="499") == 1


def test_concurrent_clients_get_right_answers_or_429(queued, boxes):
    def call(body):
        reply = queued.client.post("/giou", json=body)
        if reply.status_code != 429:
            assert reply.json()["values"] == rotiou.giou(**body).tolist()
        return reply.status_code

    before = metric(queued, "rotiou_batch_size_sum")
    with ThreadPoolExecutor(24) as pool:
        statuses = np.array(
            list(pool.map(call, [{"a": boxes(1 + at % 9), "b": boxes(1 + at % 9), **OPENCV} for at in range(300)]))
        )
    assert metric(queued, "rotiou_batch_size_sum") - before == np.count_nonzero(statuses == 200) > 0
    assert metric(queued, "rotiou_queue_requests") == metric(queued, "rotiou_queue_work") == 0
