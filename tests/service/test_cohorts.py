"""Requests that go through their steps together stay apart."""

import asyncio
import inspect
import pickle

import orjson
import pytest

import rotiou
from rotiou_service.api.answering import answer, try_answer
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import ROUTES
from rotiou_service.runtime.cohorts import in_cohort
from rotiou_service.settings import Settings


def task(shift, count=3):
    def drawn(labeler):
        boxes = [[40 * at + shift * labeler, 0, 20, 10, 5] for at in range(count)]
        return {"labeler": labeler, "boxes": boxes, "labels": [(at + labeler * shift) % 2 for at in range(count)]}

    return {"format": "opencv", "images": [{"id": shift, "annotations": [drawn(0), drawn(1)]}]}


def call_of(path, body, **settings):
    return Call(ROUTES[path], orjson.dumps(body), Settings(**settings))


def together(*steps):
    async def run():
        return await asyncio.gather(*map(in_cohort, steps), return_exceptions=True)

    return asyncio.run(run())


def test_each_gets_the_reply_that_it_would_alone():
    requests = [("/agreement", task(shift)) for shift in range(4)]
    requests[1:1] = [("/agreement", task(1) | {"gold": "nobody"}), ("/matrix", {"format": "xyxy", "a": [[0, 0, 1, 1]]})]
    replies = together(*(try_answer(call_of(*request), True) for request in requests))
    assert [reply.status for reply in replies] == [200, 422, 200, 200, 200, 200]
    assert replies == [answer(call_of(*request)) for request in requests]


@pytest.mark.parametrize("order", [1, -1])
def test_each_has_its_own_budget(order):
    calls = [call_of("/agreement", task(1), max_work=1), call_of("/agreement", task(1))][::order]
    poor, rich = together(*(try_answer(call, True) for call in calls))[::order]
    assert poor is None
    assert rich.status == 200


def test_a_fault_or_a_caller_who_left_stops_no_other():
    def steps(divisor):
        yield
        return 1 / divisor

    async def run():
        left, *others = (in_cohort(steps(divisor)) for divisor in (1, 0, 2))
        left.cancel()
        return await asyncio.gather(*others, return_exceptions=True)

    failed, answered = asyncio.run(run())
    assert (type(failed), answered) == (ZeroDivisionError, 0.5)


@pytest.mark.parametrize(("gap", "sizes"), [(1, [16, 4]), (5, [1] * 20)])
def test_a_cohort_gathers_only_while_others_keep_coming(gap, sizes):
    order = []

    def steps():
        order.append("(")
        yield
        order.append(")")

    async def run():
        results = []
        for _ in range(20):
            results.append(in_cohort(steps()))
            for _ in range(gap):
                await asyncio.sleep(0)
        await asyncio.gather(*results)

    asyncio.run(run())
    assert "".join(order) == "".join("(" * size + ")" * size for size in sizes)


def test_a_stepwise_function_is_an_ordinary_one_to_its_callers():
    assert inspect.signature(rotiou.agreement).return_annotation is rotiou.Agreement
    assert pickle.loads(pickle.dumps(rotiou.agreement)) is rotiou.agreement
