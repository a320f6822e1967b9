"""The queue behind the hook: it fetches a task, scores it, and writes its column."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from rotiou import Budget, InputError, LimitError
from rotiou_service.exports import ReadOptions, read_uploads, score_project
from rotiou_service.exports.values import Json
from rotiou_service.label_studio.addresses import ProjectAddress
from rotiou_service.label_studio.client import Client, StudioError
from rotiou_service.label_studio.column import COLUMN, agreement_by_task, write_column
from rotiou_service.label_studio.projects import StudioProject, as_export
from rotiou_service.runtime.logs import logger
from rotiou_service.settings import Settings

_FILE = "task.json"
_MOST_ROUNDS = 5
_NAMED_IN_A_LOG = 100


class Job(NamedTuple):
    project: int
    task: int | None
    """None for the whole project: Label Studio does not say which task a deleted annotation was on."""
    threshold: float

    def __str__(self) -> str:
        return f"project {self.project}" + ("" if self.task is None else f", task {self.task}")


class LiveColumn:
    """One for each worker. Its threads start with the first job, and so after the fork."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._settings = client, settings
        # A walk through a large project must not keep a labeler waiting.
        self._for_tasks, self._for_projects = ThreadPoolExecutor(2, "tasks"), ThreadPoolExecutor(1, "projects")
        self._waiting: set[Job] = set()
        self._running: list[Job] = []
        self._change = threading.Condition()

    def submit(self, jobs: set[Job]) -> bool:
        """False if there is no room. A job that already waits will see the newer annotations too."""
        with self._change:
            new = jobs - self._waiting
            if len(self._waiting) + len(new) > self._settings.label_studio_queue:
                return False
            self._waiting |= new
        for job in new:
            (self._for_projects if job.task is None else self._for_tasks).submit(self._run, job)
        return True

    def drain(self, seconds: float) -> None:
        """Waits for the accepted jobs, and logs those that there was no time for."""
        with self._change:
            if not self._change.wait_for(lambda: not (self._waiting or self._running), seconds):
                left = [*self._running, *self._waiting]
                logger.error(
                    f"Stopping with {len(left):,} update(s) of {COLUMN} unfinished; run rotiou agreement --push for "
                    + "; ".join(map(str, left[:_NAMED_IN_A_LOG]))
                )

    def _run(self, job: Job) -> None:
        with self._change:
            self._waiting.remove(job)
            self._running.append(job)
        try:
            studio = StudioProject(self._client, ProjectAddress(self._client.server, job.project))
            agreement_of = partial(self._agreement, job)
            if job.task is None:
                _update_project(studio, agreement_of)
            else:
                _update_task(studio, job.task, agreement_of)
        except StudioError as error:
            logger.error(f"{COLUMN} may be out of date in {job}: {error}")
        except Exception:  # The pool would keep it to itself.
            logger.exception(f"{COLUMN} may be out of date in {job}")
        finally:
            with self._change:
                self._running.remove(job)
                self._change.notify_all()

    def _agreement(self, job: Job, task: Json) -> float | None:
        """A task that cannot be scored has none: its earlier figure would pass for current."""
        if len(task["annotations"]) < 2:
            return None
        settings, upload = self._settings, (_FILE, b"[%b]" % as_export([task]))
        try:
            with Budget(settings.max_work, settings.max_values):
                project = read_uploads([upload], ReadOptions(), settings.max_body_bytes, settings.max_boxes)
                report = score_project(project, job.threshold, include=["images"])
        except (InputError, LimitError) as error:
            logger.warning(f"Task {task['id']} of project {job.project} cannot be scored: {error}")
            return None
        return agreement_by_task(report, project, _FILE).get(task["id"])


def _update_task(studio: StudioProject, id: int, agreement_of: Callable[[Json], float | None]) -> None:
    """Looks again after each write: another thread or replica may have written a newer figure just before it."""
    for _ in range(_MOST_ROUNDS):
        if not studio.client.retrying(partial(write_column, studio, id, agreement_of)):
            return
    raise StudioError(f"Task {id} changed after each of {_MOST_ROUNDS} writes; do two hooks have other thresholds?")


def _update_project(studio: StudioProject, agreement_of: Callable[[Json], float | None]) -> None:
    """The task that lost an annotation is most likely among the last changed, so those come first."""

    def update(tasks: list[Json]) -> None:
        for task in tasks:
            if agreement_of(task) != task["data"].get(COLUMN):
                _update_task(studio, task["id"], agreement_of)

    update(studio.last_changed())
    for tasks, _ in studio.pages():
        update(tasks)
