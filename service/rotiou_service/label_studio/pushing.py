"""What `--push` writes. Each push compares first, so a second one changes nothing, and finishes a first that failed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from rotiou_service.exports.format import SIGNATURE
from rotiou_service.exports.values import Json, counted, some
from rotiou_service.label_studio.client import NotFound, StudioError
from rotiou_service.label_studio.column import COLUMN, write_column
from rotiou_service.label_studio.projects import StudioProject, answers_of

_SENT = "task", "model_version", "score", "result"


@dataclass
class Push:
    """How far a push has come. It concerns the tasks that were pulled."""

    studio: StudioProject
    what: str
    progress: Callable[[int, int], None] | None
    last_done: int = 0
    """The id of a task."""
    done: int = 0
    written: set[int] = field(default_factory=set)
    overtaken: set[int] = field(default_factory=set)
    """Tasks whose annotations have changed since the pull."""

    def is_overtaken(self, task: Json) -> bool:
        if answers_of(task) != self.studio.pulled[task["id"]]:
            self.overtaken.add(task["id"])
        return task["id"] in self.overtaken

    def pages(self) -> Iterator[list[Json]]:
        for tasks, _ in self.studio.pages():
            if pulled := [task for task in tasks if task["id"] in self.studio.pulled]:
                yield pulled

    def finished(self, tasks: list[Json]) -> None:
        self.done, self.last_done = self.done + len(tasks), tasks[-1]["id"]
        if self.progress:
            self.progress(self.done, len(self.studio.pulled))

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except StudioError as error:
            reach = f"the first {self.done:,} of {len(self.studio.pulled):,} are up to date"
            raise StudioError(
                f"{error}. So far {self.what} was written to {counted(len(self.written), 'task')}, and {reach}"
                f"{f', as far as task {self.last_done}' * (self.done > 0)}. A write that got no answer may have "
                "happened too. Push again to finish: it makes no copies"
            ) from None

    def summary(self) -> str:
        text = f"Pushed {self.what} to {counted(len(self.written), 'task')} of {self.studio.address}"
        text += f"; {self.done - len(self.written | self.overtaken):,} needed no change."
        if self.overtaken:
            text += (
                f" The tasks {some(self.overtaken, 10)} were annotated meanwhile, and were left; push again for them."
            )
        return text


def push_agreement(
    studio: StudioProject, by_task: Mapping[int, float], progress: Callable[[int, int], None] | None = None
) -> str:
    """Returns a summary."""
    push = Push(studio, f"the column {COLUMN}", progress)

    def agreement_of(task: Json) -> float | None:
        """The hook may have written a newer figure."""
        return task["data"].get(COLUMN) if push.is_overtaken(task) else by_task.get(task["id"])

    with push.explaining_failure():
        for tasks in push.pages():
            for task in tasks:
                is_stale = agreement_of(task) != task["data"].get(COLUMN)
                if is_stale and studio.client.retrying(partial(write_column, studio, task["id"], agreement_of)):
                    push.written.add(task["id"])
                push.finished([task])
    return push.summary()


def _replace_predictions(push: Push, first: int, last: int, wanted: Mapping[int, Json]) -> None:
    """One attempt, for a page of tasks. The new are added before the old go, so that no task is left without."""
    studio, missing, outdated = push.studio, [], []
    for task in studio.between(first, last)[0]:
        if task["id"] not in studio.pulled or push.is_overtaken(task):
            continue
        ours = [one for one in task["predictions"] if one.get("model_version") == SIGNATURE]
        new = wanted.get(task["id"])
        kept = next((one for one in ours if new and one.get("result") == new["result"]), None)
        outdated += [(task["id"], one["id"]) for one in ours if one is not kept]
        if new and not kept:
            missing.append({key: new[key] for key in _SENT})
    if missing:
        studio.client.call("POST", f"/api/projects/{studio.address.id}/import/predictions", missing)
        push.written.update(one["task"] for one in missing)
    for task_id, prediction_id in outdated:
        with suppress(NotFound):
            studio.client.call("DELETE", f"/api/predictions/{prediction_id}/")
        push.written.add(task_id)


def push_consensus(
    studio: StudioProject, predictions: list[Json], progress: Callable[[int, int], None] | None = None
) -> str:
    """Returns a summary. Only predictions of our own model version are ever removed."""
    push, wanted = Push(studio, "the consensus", progress), {one["task"]: one for one in predictions}
    with push.explaining_failure():
        for tasks in push.pages():
            studio.client.retrying(partial(_replace_predictions, push, tasks[0]["id"], tasks[-1]["id"], wanted))
            push.finished(tasks)
    return push.summary()
