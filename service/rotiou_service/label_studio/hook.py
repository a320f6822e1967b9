"""`POST /hooks/label-studio`. Of a webhook it takes only ids: the server's address is the operator's alone."""

from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from rotiou_service.api.errors import REFUSALS, Refusal
from rotiou_service.api.specification import error_responses
from rotiou_service.api.writing import JSON, Reply, error_reply, whole_reply
from rotiou_service.label_studio.addresses import HOOK_PATH
from rotiou_service.label_studio.client import Client, Patience
from rotiou_service.label_studio.live import Job, LiveColumn
from rotiou_service.runtime.endpoints import CLIENT_LEFT, NO_KEY, NOT_READY, QUEUE_FULL, carries_key
from rotiou_service.runtime.queueing import Full, Ledger
from rotiou_service.runtime.receiving import Body, ClientLeft
from rotiou_service.runtime.sending import ReplyResponse
from rotiou_service.settings import Settings

_OFF = "The hook is off; set ROTIOU_LABEL_STUDIO_URL, LABEL_STUDIO_API_KEY and ROTIOU_API_KEY"
_THRESHOLD = TypeAdapter[float](Annotated[float, Field(gt=0, le=1)])
_DEFAULT_THRESHOLD = 0.5
# More tasks than this in one webhook are found sooner by a walk through the project.
_MOST_TASKS = 100


class _Named(BaseModel):
    id: Annotated[int, Field(ge=1, lt=2**63, strict=True)]


class Webhook(BaseModel):
    action: str
    project: _Named
    task: _Named | list[_Named] | None = None


class Accepted(BaseModel):
    """The work is done after this reply."""

    queued: int = Field(description="The updates that this webhook asks for: 0 if it is not about annotations.")


def _jobs(webhook: Webhook, threshold: float) -> set[Job]:
    if not webhook.action.startswith("ANNOTATION"):
        return set()
    tasks = [webhook.task] if isinstance(webhook.task, _Named) else webhook.task or []
    jobs = {Job(webhook.project.id, task.id, threshold) for task in tasks}
    return jobs if 0 < len(jobs) <= _MOST_TASKS else {Job(webhook.project.id, None, threshold)}


def _threshold(request: Request) -> float:
    for name in request.query_params.keys() - {"threshold"}:
        raise Refusal(422, "The hook takes only threshold", "extra_forbidden", ("query", name))
    try:
        return _THRESHOLD.validate_python(request.query_params.get("threshold", _DEFAULT_THRESHOLD))
    except ValidationError:
        raise Refusal(422, "Give an IoU above 0 and up to 1", "value_error", ("query", "threshold")) from None


def _specification() -> dict[str, Any]:
    named = _Named.model_json_schema()
    fields = {"action": {"type": "string"}, "project": named, "task": {"anyOf": [named, {"type": "array"}]}}
    schema = {"type": "object", "required": ["action", "project"], "properties": fields}
    threshold = _THRESHOLD.json_schema() | {"default": _DEFAULT_THRESHOLD}
    return {
        "security": [{"key": []}],
        "parameters": [{"name": "threshold", "in": "query", "schema": threshold, "description": "The IoU of a match."}],
        "requestBody": {"required": True, "content": {JSON: {"schema": schema}}},
    }


def add_hook(app: FastAPI, settings: Settings, ledger: Ledger, is_ready: bool) -> LiveColumn | None:
    """Returns its queue, to be drained at the end. While the hook is off there is none."""
    live = None
    if settings.label_studio_url and settings.label_studio_api_key:
        patience = Patience(timeout=10, longest_pause=10, largest_reply=settings.max_body_bytes)
        live = LiveColumn(Client(settings.label_studio_url, settings.label_studio_api_key, patience), settings)

    async def accept(request: Request) -> Reply:
        headers, body = dict(request.scope["headers"]), Body(settings, ledger)
        if settings.api_key and not carries_key(headers, settings.api_key):
            return NO_KEY
        if live is None:
            return error_reply(Refusal(404, _OFF, "not_found", ("path",)))
        if not is_ready:
            return NOT_READY
        try:
            webhook = Webhook.model_validate_json(await body.read(request.scope, headers, request.receive))
            jobs = _jobs(webhook, _threshold(request))
        except REFUSALS as refusal:
            return error_reply(refusal)
        except Full:
            return QUEUE_FULL
        except ClientLeft, ClientDisconnect:
            return CLIENT_LEFT
        finally:
            body.release()
        accepted = whole_reply(Accepted(queued=len(jobs)).model_dump_json().encode(), JSON)
        return accepted if live.submit(jobs) else QUEUE_FULL

    @app.post(
        HOOK_PATH,
        operation_id="hooks_label_studio",
        summary="Keep agreement current in Label Studio",
        tags=["Hooks"],
        response_model=Accepted,
        responses=error_responses(400, 401, 408, 413, 415, 422, 429, 503) | {404: {"description": "The hook is off."}},
        openapi_extra=_specification(),
    )
    async def hook(request: Request) -> Response:
        """Takes Label Studio's webhook and answers at once. It then writes each task's agreement into its data."""
        return ReplyResponse(await accept(request))

    return live
