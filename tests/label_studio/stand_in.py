"""A small Label Studio on loopback, which keeps the real one's habits and fails on request."""

import json
import re
import threading
from collections import namedtuple
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.exports import saving

PERSONAL, LEGACY = "eyJhbGciOiJIUzI1NiJ9.personal-secret.signature", "0123456789abcdef" * 2 + "01234567"
USERS = {1: "one@example.com", 2: "two@example.com", 3: "three@example.com"}
PROJECT = 7

Request = namedtuple("Request", "method path query headers body")


def simulated_tasks(images=5):
    """Their ids have gaps, and their data has what a careless write would spoil."""
    labelers, ids, tasks = saving.simulate(images=images), count(1), {}
    for at, image in enumerate(labelers["labeler0"]):
        annotations = [
            {
                "id": next(ids),
                "completed_by": user,
                "result": [saving.result(box, f"r{n}", from_name="kind") for n, box in enumerate(own[image])],
            }
            for user, own in enumerate(labelers.values(), 1)
        ]
        data = {"photo": f"s3://bucket/{image}.jpg", "serial": 2**70 + at, "agreement": "theirs", "more": {"é": [0.1]}}
        tasks[10 + 3 * at] = {"id": 10 + 3 * at, "data": data, "annotations": annotations, "predictions": []}
    return tasks


class StandIn:
    """`fault` sees each request first. It returns None, a reply as (status, body, headers), or one of: "hang", "drip",
    "die" before the work, or "die after" it."""

    def __init__(self, url):
        self.url, self.address = url, f"{url}/projects/{PROJECT}"
        self.tasks, self.requests, self.access = simulated_tasks(), [], set()
        self.fault = lambda request: None
        self.stopping, self._ids = threading.Event(), count(1000)

    def writes(self):
        return [one for one in self.requests if one.method != "GET" and "/token/" not in one.path]

    def column(self):
        return {id: task["data"].get("rotiou_agreement") for id, task in self.tasks.items()}

    def _page(self, query):
        asked = json.loads(query["query"])
        bounds = {item["operator"]: item["value"] for item in asked["filters"]["items"]}
        least, most = bounds.get("greater_or_equal", 0), bounds.get("less_or_equal", 2**63)
        tasks = [task for id, task in sorted(self.tasks.items()) if least <= id <= most]
        page = tasks[: int(query["page_size"])]
        if query.get("resolve_uri") != "false":
            page = [task | {"data": task["data"] | {"photo": "/resolve/?fileuri=passing"}} for task in page]
        return {"total": len(tasks), "tasks": page}

    def answer(self, request):
        route = f"{request.method} {request.path}"
        if route == "POST /api/token/refresh/" and request.body == {"refresh": PERSONAL}:
            self.access.add(token := f"access-{next(self._ids)}")
            return 200, {"access": token}
        key = request.headers.get("authorization", "")
        if key != f"Token {LEGACY}" and key.removeprefix("Bearer ") not in self.access:
            return 401, {"detail": "Invalid token."}
        if route == "GET /api/users/":
            return 200, [{"id": id, "email": email} for id, email in USERS.items()]
        if route == "GET /api/tasks/" and request.query["project"] == str(PROJECT):
            return 200, self._page(request.query)
        if found := re.fullmatch(r"PATCH /api/tasks/(\d+)/", route):
            self.tasks[int(found[1])]["data"] = request.body["data"]
            return 200, {}
        if route == f"POST /api/projects/{PROJECT}/import/predictions":
            for one in request.body:
                self.tasks[one["task"]]["predictions"].append(one | {"id": next(self._ids)})
            return 201, {"created": len(request.body)}
        if found := re.fullmatch(r"DELETE /api/predictions/(\d+)/", route):
            for task in self.tasks.values():
                task["predictions"] = [one for one in task["predictions"] if one["id"] != int(found[1])]
            return 204, b""
        return 404, {"detail": "Not found."}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"content-length": len(content)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _handle(self):
        studio, address = self.server.studio, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), self.headers, body)
        studio.requests.append(request)
        with suppress(ConnectionError):
            match fault := studio.fault(request):
                case "hang":
                    studio.stopping.wait()
                case "drip":
                    self._send(200, b"", {"content-length": 10**6})
                    while not studio.stopping.wait(0.02):
                        self.wfile.write(b" ")
                case "die":
                    self._send(200, b'{"tasks": [', {"content-length": 1000})
                case "die after":
                    studio.answer(request)
                case _:
                    self._send(*(fault or studio.answer(request)))

    do_GET = do_POST = do_PATCH = do_DELETE = _handle


@contextmanager
def running_stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.studio = StandIn(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.studio
        finally:
            server.studio.stopping.set()
            server.shutdown()
