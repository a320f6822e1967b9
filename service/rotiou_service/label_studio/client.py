"""Calls one Label Studio server, and no other, without ever showing its token."""

import json
import re
import time
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import httpx

from rotiou import InputError
from rotiou_service.label_studio.addresses import TOKEN_VARIABLE

_PASSING_STATUSES = 408, 429, 500, 502, 503, 504
_LONGEST_EXCERPT = 300


class Patience(NamedTuple):
    attempts: int = 5
    timeout: float = 60
    """Seconds for one reply."""
    first_pause: float = 0.5
    """It doubles after each attempt."""
    longest_pause: float = 60
    """However long a `Retry-After` asks for."""
    largest_reply: int = 1 << 30


class StudioError(InputError):
    """The server could not be used. The message is safe to show."""

    def __init__(self, message: str) -> None:
        super().__init__(("files",), message)

    def __str__(self) -> str:
        return self.msg


class NotFound(StudioError):
    pass


class PassingError(StudioError):
    """Another attempt may succeed."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Client:
    """Threads may share one."""

    def __init__(self, server: str, token: str, patience: Patience) -> None:
        if not re.fullmatch(r"[!-~]+", token):  # The HTTP library would quote a bad header in its error.
            raise StudioError(f"Set {TOKEN_VARIABLE} to the token on Label Studio's page Account & Settings")
        self.server, self.patience, self._token = server.rstrip("/"), patience, token
        self._is_personal = token.count(".") == 2  # A JSON web token. A legacy token is hexadecimal.
        self._access: str | None = None
        # A proxy of the environment could read the token of plain HTTP.
        self._http = httpx.Client(timeout=patience.timeout, trust_env=server.startswith("https:"))
        weakref.finalize(self, self._http.close)

    def _without_tokens(self, text: str) -> str:
        """A server or a proxy may quote a request in its refusal. Every JSON web token starts with eyJ."""
        for secret in filter(None, (self._token, self._access)):
            text = text.replace(secret, "[token]")
        return " ".join(re.sub(r"eyJ[\w.-]{16,}", "[token]", text).split())[:_LONGEST_EXCERPT]

    def _exchange(self, method: str, path: str, **request: Any) -> tuple[httpx.Response, bytes]:
        call, content = f"{method} {self.server}{path}", bytearray()
        deadline = time.monotonic() + self.patience.timeout
        try:
            with self._http.stream(method, self.server + path, **request) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if time.monotonic() > deadline:  # The library's timeout starts again with each byte.
                        raise httpx.ReadTimeout("")
                    if len(content) > self.patience.largest_reply:
                        raise StudioError(f"The reply to {call} is over {self.patience.largest_reply:,} bytes")
        except httpx.TimeoutException:
            raise PassingError(f"{call} got no answer in {self.patience.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise PassingError(f"{call} failed: {self._without_tokens(str(error) or type(error).__name__)}") from None
        except httpx.InvalidURL as error:
            raise StudioError(f"{call} failed: {self._without_tokens(str(error))}") from None
        return response, bytes(content)

    def _failure(self, call: str, response: httpx.Response, content: bytes) -> StudioError:
        status, message = response.status_code, f"{call} got {response.status_code}"
        if 300 <= status < 400:
            target = self._without_tokens(response.headers.get("location", "").partition("?")[0])
            return StudioError(
                f"{message}, a redirect to {target}, which is not followed; give the server's own address"
            )
        if reason := self._without_tokens(_reason(content)):
            message += f" ({reason})"
        if status in _PASSING_STATUSES:
            wait = response.headers.get("retry-after", "")
            return PassingError(message, float(wait) if wait.isdecimal() else 0)
        if status in (401, 403):
            return StudioError(f"{message}; check {TOKEN_VARIABLE}")
        return NotFound(message) if status == 404 else StudioError(message)

    def _document(self, method: str, path: str, response: httpx.Response, content: bytes) -> Any:
        call = f"{method} {self.server}{path}"
        if not response.is_success:
            raise self._failure(call, response, content)
        try:
            # Not orjson, which would round a long integer in a task's data.
            return None if response.status_code == 204 else json.loads(content)
        except ValueError, RecursionError:
            raise StudioError(f"The reply to {call} is not JSON; is this Label Studio's address?") from None

    def _refresh(self) -> None:
        path = "/api/token/refresh/"
        reply = self._document("POST", path, *self._exchange("POST", path, json={"refresh": self._token}))
        access = reply.get("access") if isinstance(reply, dict) else None
        if not (isinstance(access, str) and re.fullmatch(r"[!-~]+", access)):
            raise StudioError(f"{self.server}{path} gave no access token; is this Label Studio's address?")
        self._access = access

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """One attempt. A write must not be repeated by itself: see `retrying`."""

        def send() -> tuple[httpx.Response, bytes]:
            key = f"Bearer {self._access}" if self._is_personal else f"Token {self._token}"
            headers = {"authorization": key, "accept": "application/json", "content-type": "application/json"}
            content = None if body is None else json.dumps(body)
            return self._exchange(method, path, params=query, content=content, headers=headers)

        if self._is_personal and self._access is None:
            self._refresh()
        response, content = send()
        if self._is_personal and response.status_code == 401:  # An access token lasts five minutes.
            self._refresh()
            response, content = send()
        return self._document(method, path, response, content)

    def retrying[Result](self, step: Callable[[], Result]) -> Result:
        """A step that writes must begin by reading: a write that got no answer may have happened all the same."""
        patience, attempt = self.patience, 1
        while True:
            try:
                return step()
            except PassingError as error:
                if attempt == patience.attempts:
                    raise StudioError(f"{error}, in the last of {attempt} attempts") from None
                pause = max(error.retry_after, patience.first_pause * 2 ** (attempt - 1))
            time.sleep(min(pause, patience.longest_pause))
            attempt += 1


def _reason(content: bytes) -> str:
    """What Label Studio says of a refusal. A proxy's page of HTML says nothing that the status does not."""
    try:
        reply = json.loads(content)
    except ValueError, RecursionError:
        return ""
    return (
        str(reply.get("validation_errors") or reply.get("detail") or reply) if isinstance(reply, dict) else str(reply)
    )
