"""Starts the real Label Studio on loopback, and works in it as three accounts."""

import os
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.label_studio.stand_in import USERS
from tests.serving import free_port

PASSWORD = "only-for-these-tests"
_QUIET = {"COLLECT_ANALYTICS": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "LATEST_VERSION_CHECK": "false"}


@dataclass
class RealServer:
    url: str
    accounts: list[httpx.Client]
    """The first is the owner."""
    personal_token: str
    legacy_token: str

    def call(self, method, path, body=None, account=0, **query):
        reply = self.accounts[account].request(method, path, json=body, params=query)
        assert reply.is_success, reply.text[:1000]
        return reply.json() if reply.content else None

    def export(self, project):
        return self.call("GET", f"/api/projects/{project}/export", exportType="JSON", download_all_tasks="true")

    def tasks(self, project):
        return self.call("GET", "/api/tasks/", project=project, fields="all", resolve_uri="false")["tasks"]


def _signed_up(client, email):
    client.get("/user/signup/")
    form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    assert client.post("/user/signup/", data=form | {"how_find_us": "Other"}).status_code == 302
    client.headers["x-csrftoken"] = client.cookies["csrftoken"]
    return client


def _wait_until_up(process, client, log):
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get("/health").is_success:
                return
        time.sleep(0.2)
    raise RuntimeError(f"Label Studio did not start:\n{log.read_text()[-3000:]}")


@contextmanager
def running_label_studio(environment: Path, data: Path):
    """`environment` is the virtual environment that it is installed in."""
    port, log = free_port(), data / "log"
    url = f"http://127.0.0.1:{port}"
    command = [environment / "bin/label-studio", "start", "--no-browser", "--internal-host", "127.0.0.1"]
    # It calls a webhook on loopback only without that protection.
    settings = _QUIET | {"SSRF_PROTECTION_ENABLED": "false", "LABEL_STUDIO_BASE_DATA_DIR": data, "HOME": data}
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        process = subprocess.Popen(
            [*command, "--port", str(port)], env=settings | {"PATH": os.environ["PATH"]}, stdout=output, stderr=output
        )
        stack.callback(process.wait)
        stack.callback(process.kill)
        clients = [stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False)) for _ in USERS]
        _wait_until_up(process, clients[0], log)
        server = RealServer(url, list(map(_signed_up, clients, USERS.values(), strict=True)), "", "")
        server.call("POST", "/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True})
        server.personal_token = server.call("POST", "/api/token/", {})["token"]
        server.legacy_token = server.call("GET", "/api/current-user/token")["token"]
        yield server
