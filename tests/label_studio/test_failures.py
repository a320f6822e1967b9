"""A server that refuses, limits the rate, hangs, dies midway or redirects."""

from functools import partial

import pytest

from rotiou_service.label_studio import client
from tests.label_studio.stand_in import LEGACY, PERSONAL, running_stand_in
from tests.serving import free_port


def on_tasks(fault):
    return lambda request: fault if request.path == "/api/tasks/" else None


@pytest.mark.parametrize(
    ("fault", "attempts", "cause"),
    [
        ((403, {"detail": "Not yours"}), 1, "403 (Not yours); check LABEL_STUDIO_API_KEY"),
        ((404, b"<html>"), 1, "got 404"),
        ((429, {}), 3, "in the last of 3 attempts"),
        ((502, b"<html>"), 3, "got 502, in the last of 3 attempts"),
        ("hang", 3, "no answer in 0.5 s"),
        ("drip", 3, "no answer in 0.5 s"),
        ("die", 3, "without sending complete message body"),
        ((200, b"<html>Sign in"), 1, "is not JSON"),
        ((200, {"total": 1, "tasks": [{"id": "x"}]}), 1, "no page of tasks"),
        ((200, {"total": 0, "tasks": []}), 1, "has no tasks"),
        ((200, b" " * 200_000), 1, "is over 100,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_attempts_are_bounded_and_the_cause_is_named(studio, rotiou, monkeypatch, fault, attempts, cause):
    timeout = 0.5 if fault in ("hang", "drip") else 60
    monkeypatch.setattr(client, "Patience", partial(client.Patience, timeout=timeout, largest_reply=100_000))
    studio.fault = on_tasks(fault)
    status, output, errors = rotiou("agreement", studio.address)
    assert (status, output, sum(one.path == "/api/tasks/" for one in studio.requests)) == (2, "", attempts)
    assert cause in errors


def test_a_closed_port(studio, rotiou):
    status, _, errors = rotiou("agreement", f"http://127.0.0.1:{free_port()}/projects/7")
    assert (status, "refused, in the last of 3 attempts" in errors) == (2, True)


def test_a_server_that_ignores_the_filter_is_not_read_for_ever(studio, rotiou):
    studio.fault = on_tasks((200, {"total": 5, "tasks": [studio.tasks[10]]}))
    assert "does not filter" in rotiou("agreement", studio.address)[2]


def test_retry_after_is_kept_up_to_a_bound(studio, rotiou, monkeypatch):
    pauses, waits = [], ["86400", "7"]
    monkeypatch.setattr(client.time, "sleep", pauses.append)
    studio.fault = lambda request: (429, {}, {"retry-after": waits.pop()}) if waits else None
    assert (rotiou("agreement", studio.address)[0], pauses) == (0, [7, 60])


@pytest.mark.parametrize("path", ["/api/token/refresh/", "/api/tasks/"])
def test_a_redirect_is_not_followed(studio, rotiou, path):
    with running_stand_in() as elsewhere:
        studio.fault = lambda request: (307, b"", {"location": elsewhere.url + path}) if request.path == path else None
        assert f"a redirect to {elsewhere.url}" in rotiou("agreement", studio.address)[2]
        assert elsewhere.requests == []


def test_plain_http_goes_through_no_proxy(studio, rotiou, monkeypatch):
    with running_stand_in() as proxy:
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        assert (rotiou("agreement", studio.address)[0], proxy.requests) == (0, [])


@pytest.mark.parametrize(("token", "path"), [(PERSONAL, "refresh"), (PERSONAL, "users"), (LEGACY, "users")])
def test_a_token_that_the_server_quotes_is_not_shown(studio, rotiou, monkeypatch, token, path):
    def quote(request):
        return (
            (400, {"detail": f"Bad {request.headers['authorization']} {request.body}"})
            if path in request.path
            else None
        )

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    studio.fault = quote
    errors = rotiou("agreement", studio.address)[2]
    assert "[token]" in errors
    assert not [secret for secret in (token, *studio.access) if secret in errors]


def test_predictions_that_got_no_answer_are_not_sent_again(studio, rotiou):
    studio.fault = lambda request: "die after" if "import" in request.path else None
    assert rotiou("consensus", studio.address, "--push")[0] == 0
    assert [len(task["predictions"]) for task in studio.tasks.values()] == [1] * 5


def test_a_write_that_had_to_wait_is_made_from_fresh_data(studio, rotiou):
    def refuse_once(request):
        if len(studio.writes()) == 1 and request.method == "PATCH":
            studio.tasks[10]["data"]["note"] = "new"
            return 429, {}

    studio.fault = refuse_once
    assert rotiou("agreement", studio.address, "--push")[0] == 0
    assert (studio.tasks[10]["data"]["note"], studio.column()[10] > 0.5) == ("new", True)


@pytest.mark.parametrize(
    ("command", "writes", "reach"), [("agreement", 2, "first 3 of 5"), ("consensus", 1, "first 2 of 5")]
)
def test_a_push_that_dies_midway_says_what_was_written_and_can_be_finished(studio, rotiou, command, writes, reach):
    def has_it():
        return [bool(task["predictions"]) or "rotiou_agreement" in task["data"] for task in studio.tasks.values()]

    studio.fault = lambda request: "die" if len(studio.writes()) > writes else None
    status, _, errors = rotiou(command, studio.address, "--push")
    assert (status, has_it()) == (2, [True, True, False, False, False])
    assert f"written to 2 tasks, and the {reach} are up to date" in errors
    studio.fault = lambda request: None
    assert rotiou(command, studio.address, "--push")[0] == 0
    assert has_it() == [True, True, command == "consensus", True, True]
    assert max(len(task["predictions"]) for task in studio.tasks.values()) <= 1
