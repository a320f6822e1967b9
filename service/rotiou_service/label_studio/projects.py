"""Reads a project's tasks from its server."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rotiou_service.exports.files import File
from rotiou_service.exports.sources import Source
from rotiou_service.exports.values import Json
from rotiou_service.label_studio.addresses import ProjectAddress
from rotiou_service.label_studio.client import Client, StudioError

PAGE_SIZE = 100

_EXPORTED = "id", "data", "file_upload", "annotations", "predictions"


def _is_task(task: Any) -> bool:
    if not (isinstance(task, dict) and isinstance(task.get("id"), int) and isinstance(task.get("data"), dict)):
        return False
    lists = task.get("annotations"), task.get("predictions")
    return all(isinstance(own, list) and all(isinstance(one, dict) and "id" in one for one in own) for own in lists)


def answers_of(task: Json) -> int:
    """Changes whenever one of the task's annotations does."""
    return hash(frozenset((one["id"], one.get("updated_at"), one.get("ground_truth")) for one in task["annotations"]))


def as_export(tasks: list[Json]) -> bytes:
    """The items of a JSON list, without its brackets."""
    return json.dumps([{key: task.get(key) for key in _EXPORTED} for task in tasks])[1:-1].encode()


@dataclass
class StudioProject:
    client: Client
    address: ProjectAddress
    pulled: dict[int, int] = field(default_factory=dict)
    """By task, its `answers_of` when `pull` read it."""

    def _page(self, ordering: str, **id_is: int) -> tuple[list[Json], int]:
        """One attempt. Also how many tasks fit in all."""
        items = [
            {"filter": "filter:tasks:id", "operator": operator, "type": "Number", "value": value}
            for operator, value in id_is.items()
        ]
        reply = self.client.call(
            "GET",
            "/api/tasks/",
            project=self.address.id,
            fields="all",
            page_size=PAGE_SIZE,
            # Otherwise a storage's address, such as s3://, comes as a passing link, which a write would then save.
            resolve_uri="false",
            query=json.dumps({"filters": {"conjunction": "and", "items": items}, "ordering": [ordering]}),
        )
        is_page = isinstance(reply, dict) and isinstance(reply.get("tasks"), list) and type(reply.get("total")) is int
        if not (is_page and all(map(_is_task, reply["tasks"]))):
            raise StudioError(f"{self.client.server}/api/tasks/ gave no page of tasks; is this Label Studio's address?")
        return reply["tasks"], reply["total"]

    def between(self, first: int, last: int | None = None) -> tuple[list[Json], int]:
        """One attempt at the first page of the tasks with such ids. Also how many there are."""
        bounds = {"greater_or_equal": first} if last is None else {"greater_or_equal": first, "less_or_equal": last}
        tasks, total = self._page("tasks:id", **bounds)
        ids = [task["id"] for task in tasks]
        if ids != sorted(set(ids)) or (ids and (ids[0] < first or (last is not None and ids[-1] > last))):
            raise StudioError(f"{self.client.server} does not filter tasks by id; it may be too old")
        return tasks, total

    def last_changed(self) -> list[Json]:
        return self.client.retrying(partial(self._page, "-tasks:updated_at"))[0]

    def pages(self) -> Iterator[tuple[list[Json], int]]:
        """Each with the count of the tasks after it. Numbered pages would skip a task whenever one is deleted."""
        first, rest = 0, 1
        while rest > 0:
            tasks, total = self.client.retrying(partial(self.between, first))
            if not tasks:
                return
            first, rest = tasks[-1]["id"] + 1, total - len(tasks)
            yield tasks, rest

    def _users(self) -> dict[int, Json]:
        reply = self.client.retrying(partial(self.client.call, "GET", "/api/users/"))
        try:
            return {user["id"]: {"id": user["id"], "email": user["email"]} for user in reply}
        except KeyError, TypeError:
            raise StudioError(f"{self.client.server}/api/users/ gave no list of users") from None

    def pull(self, progress: Callable[[int, int], None] | None = None) -> Source:
        """The project as an export, with labelers named by their addresses. `progress` is told counts of tasks."""
        users, pieces = self._users(), []
        for tasks, rest in self.pages():
            for task in tasks:
                self.pulled[task["id"]] = answers_of(task)
                for annotation in task["annotations"]:
                    if isinstance(user := annotation.get("completed_by"), int):
                        annotation["completed_by"] = users.get(user, user)
            pieces.append(as_export(tasks))
            if progress:
                progress(len(self.pulled), len(self.pulled) + rest)
        if not pieces:
            raise StudioError(f"{self.address} has no tasks")
        content, name = b"[%b]" % b",".join(pieces), str(self.address)
        file = File(name, "tasks.json", len(content), lambda: content)
        return Source(name, f"project-{self.address.id}", [file], False, [])
