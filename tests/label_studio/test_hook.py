"""`POST /hooks/label-studio`, on a real `rotiou serve`."""

import copy
import threading
import time

import pytest

from rotiou_service.settings import SettingsError, read_settings
from tests.exports import saving
from tests.label_studio.stand_in import PERSONAL, PROJECT, running_stand_in, simulated_tasks
from tests.serving import running_server

HOOK, KEY = "/hooks/label-studio", {"authorization": "Bearer key"}
SHIP, SHIFTED = ("ship", 300, 200, 100, 40, 0), ("ship", 320, 200, 100, 40, 0)  # Their IoU is 2/3.


def serving(studio, **settings):
    return running_server(
        workers=1, api_key="key", label_studio_url=studio.url, label_studio_api_key=PERSONAL, **settings
    )


def notify(server, task, query="", **fields):
    body = {"action": "ANNOTATION_CREATED", "project": {"id": PROJECT}, "task": task and {"id": task}} | fields
    return server.client.post(HOOK + query, json=body, headers=KEY)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def draw(studio, task, *boxes):
    annotations = [{"id": at, "completed_by": at, "result": [saving.result(box)]} for at, box in enumerate(boxes, 1)]
    studio.tasks[task]["annotations"] = annotations


@pytest.fixture(scope="module")
def both():
    with running_stand_in() as studio, serving(studio, label_studio_queue=3) as server:
        yield studio, server


@pytest.fixture
def hooked(both):
    studio, _ = both
    studio.tasks, studio.fault = simulated_tasks(), lambda request: None
    return both


def test_it_is_off_by_default(server):
    reply = notify(server, 10)
    assert (reply.status_code, "ROTIOU_LABEL_STUDIO_URL" in reply.text) == (404, True)


def test_it_needs_an_address_a_token_and_a_key():
    whole = {"ROTIOU_LABEL_STUDIO_URL": "http://studio:8080/", "LABEL_STUDIO_API_KEY": "secret", "ROTIOU_API_KEY": "k"}
    assert read_settings(whole).label_studio_api_key == "secret"
    assert "secret" not in repr(read_settings(whole))
    lacking = [{name: value for name, value in whole.items() if name != absent} for absent in list(whole)[1:]]
    for environment in *lacking, whole | {"ROTIOU_LABEL_STUDIO_URL": "http://me:secret@studio"}:
        with pytest.raises(SettingsError, match="ROTIOU_LABEL_STUDIO_URL") as caught:
            read_settings(environment)
        assert "secret" not in str(caught.value)


def test_what_it_refuses_or_passes_over(hooked):
    studio, server = hooked
    studio.requests.clear()
    assert server.client.post(HOOK, json={}).status_code == 401
    assert server.client.post(HOOK, content="{", headers=KEY).status_code == 422
    assert notify(server, "../users").status_code == 422
    assert [notify(server, 10, query).status_code for query in ("?threshold=nan", "?treshold=1")] == [422, 422]
    assert notify(server, 10, action="TASKS_CREATED").json() == {"queued": 0}
    assert studio.requests == []


def test_the_task_is_fetched_from_the_set_address_alone(hooked):
    studio, server = hooked
    draw(studio, 10, SHIP, SHIFTED)
    before = copy.deepcopy(studio.tasks[10]["data"])
    with running_stand_in() as elsewhere:
        named = {"id": PROJECT, "url": elsewhere.url}
        assert notify(server, 10, project=named, host=elsewhere.url).json() == {"queued": 1}
        assert eventually(lambda: studio.tasks[10]["data"] == before | {"rotiou_agreement": 1})
        assert elsewhere.requests == []


def test_a_threshold_in_the_webhooks_address(hooked):
    studio, server = hooked
    draw(studio, 13, SHIP, SHIFTED)
    notify(server, 13, "?threshold=0.7")
    assert eventually(lambda: studio.column()[13] == 0)


def test_a_figure_that_is_overtaken_while_it_is_written_is_put_right(hooked):
    studio, server = hooked
    draw(studio, 19, SHIP, SHIP)
    studio.fault = lambda request: (
        draw(studio, 19, SHIP, SHIP, ("tug", *SHIP[1:])) if request.method == "PATCH" else None
    )
    notify(server, 19)
    assert eventually(lambda: studio.column()[19] == 0.3333)


def test_a_task_that_cannot_be_scored_loses_its_figure(hooked):
    studio, server = hooked
    studio.tasks[22]["data"]["rotiou_agreement"] = 0.9
    studio.tasks[22]["annotations"][0]["result"] = ["nonsense"]
    notify(server, 22)
    assert eventually(lambda: studio.column()[22] is None)
    assert "Task 22 of project 7 cannot be scored" in server.log.read_text()


def test_a_refusal_is_logged_without_the_token(hooked):
    studio, server = hooked
    studio.fault = lambda request: (403, {"detail": f"Bad {PERSONAL}"})
    notify(server, 16)
    assert eventually(lambda: "out of date in project 7, task 16" in server.log.read_text())
    assert PERSONAL not in server.log.read_text()


def test_a_deletion_names_no_task_and_is_found_all_the_same(hooked):
    studio, server = hooked
    studio.tasks[22]["data"]["rotiou_agreement"] = 0.9
    draw(studio, 22, SHIP)
    notify(server, None, action="ANNOTATIONS_DELETED", annotations=[{"id": 2}])
    assert eventually(lambda: studio.column()[22] is None)


def test_the_hook_and_a_push_write_the_same_figures(hooked, rotiou, monkeypatch):
    studio, server = hooked
    studio.tasks[13]["annotations"][1]["ground_truth"] = True
    studio.tasks[19]["annotations"][0]["was_cancelled"] = True
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", PERSONAL)
    with running_stand_in() as pushed:
        pushed.tasks = copy.deepcopy(studio.tasks)
        assert rotiou("agreement", pushed.address, "--push")[0] == 0
    notify(server, None, action="ANNOTATIONS_CREATED")
    assert eventually(lambda: studio.column() == pushed.column())
    assert len(set(pushed.column().values())) > 3


def test_the_queue_is_bounded_and_drains_on_sigterm():
    released = threading.Event()
    with running_stand_in() as studio, serving(studio, label_studio_queue=1) as server:
        studio.fault = lambda request: released.wait(60) and None
        for running, task in enumerate((10, 13), 1):
            assert notify(server, task).status_code == 200
            assert eventually(lambda running=running: len(studio.requests) == running)
        assert [notify(server, task).status_code for task in (19, 19, 22)] == [200, 200, 429]
        server.process.terminate()
        time.sleep(0.5)
        released.set()
        assert server.process.wait(30) == 0
        assert [id for id, agreement in studio.column().items() if agreement] == [10, 13, 19]


def test_what_there_is_no_time_for_is_logged():
    with running_stand_in() as studio, serving(studio, shutdown_timeout=0.5) as server:
        studio.fault = lambda request: "hang"
        notify(server, 10)
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert "unfinished; run rotiou agreement --push for project 7, task 10" in server.log.read_text()
