"""Describes the routes of the table in OpenAPI.

They read their own bodies, because FastAPI's reading makes an object of every number and holds the event loop for a
large request. So their schemas are added to FastAPI's document here.
"""

from posixpath import dirname
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from rotiou import FORMATS
from rotiou_service.api.calls import Route
from rotiou_service.api.replies import ErrorReply, Health, Readiness
from rotiou_service.api.routes import ROUTES
from rotiou_service.api.writing import JSON

_FORMAT_ROWS = "\n".join(f"| `{name}` | {known.meaning} |" for name, known in FORMATS.items())
DESCRIPTION = f"""Exact IoU and its relatives for rotated boxes and polygons, matrices, NMS and labeler agreement.

A box is a row of numbers, and each request names its `format`: nothing is guessed. Every error has one shape, whose
`loc` reaches the value at fault. A body may be sent with `Content-Encoding: gzip`.

x grows to the right and y downward. Corners may also be given as lists of `[x, y]`.

| `format` | A box is |
|---|---|
{_FORMAT_ROWS}"""

_ERRORS = {
    400: "The request is not valid HTTP, or not valid gzip.",
    401: "A key is set, and the request does not carry it.",
    408: "The body stalled.",
    413: "Over a limit of size or work.",
    415: "The body is compressed, but not with gzip.",
    422: "Invalid.",
    429: "The queue is full. Try again after `Retry-After` seconds.",
    503: "Not ready, or out of memory. Try again after `Retry-After` seconds.",
}
_REFERENCE = "#/components/schemas/{model}"
_KEY = {"type": "http", "scheme": "bearer", "description": "Needed where ROTIOU_API_KEY is set."}
# The key is optional: it is a setting of the server.
TAKES_KEY: dict[str, Any] = {"security": [{"key": []}, {}]}


def error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {JSON: {"schema": {"$ref": _REFERENCE.format(model=ErrorReply.__name__)}}}
    retry = {"headers": {"Retry-After": {"schema": {"type": "integer"}, "description": "Seconds."}}}
    return {
        str(status): {"description": _ERRORS[status], "content": content} | (retry if status in (429, 503) else {})
        for status in statuses
    }


def _curl(route: Route) -> str:
    """A script that writes an upload's example files and sends them."""
    lines, options = [], [f"-F {name}={value}" for name, value in route.example.items() if name != "files"]
    for name, text in route.example["files"].items():
        lines.append(f"mkdir -p {dirname(name)} && echo '{text}' > {name}")
        options.append(f"-F 'files=@{name};filename={name}'")
    return "\n".join([*lines, f"curl -s localhost:8000{route.path} {' '.join(options)}"])


def _operation(route: Route, request: dict[str, Any] | None, reply: dict[str, Any] | None) -> dict[str, Any]:
    replies = {JSON: {"schema": reply}} if reply else {}
    for media in route.other_media:
        encoding = {} if media.startswith("text/") else {"format": "binary"}
        replies[media.partition(";")[0]] = {"schema": {"type": "string", **encoding}}
    operation = {"responses": {"200": {"description": "The result.", "content": replies}, **error_responses(*_ERRORS)}}
    if not route.upload:
        content = {JSON: {"schema": request, "examples": {"example": {"value": route.example}}}}
        return {"requestBody": {"required": True, "content": content}, **operation}
    form = {"required": True, "content": {"multipart/form-data": {"schema": route.request.schema(route.example)}}}
    return {"requestBody": form, **operation, "x-codeSamples": [{"lang": "Shell", "source": _curl(route)}]}


def _list_of(reply: Any) -> TypeAdapter[Any]:
    """The library's dataclasses have docstrings for their fields. Pydantic takes a config for a list of them only."""
    return TypeAdapter(list[reply], config=ConfigDict(use_attribute_docstrings=True))


def complete(document: dict[str, Any]) -> None:
    """Add to FastAPI's document what it cannot see."""
    adapters: dict[Any, TypeAdapter[Any]] = {other: TypeAdapter(other) for other in (ErrorReply, Health, Readiness)}
    adapters |= {(path, "request"): route.request for path, route in ROUTES.items() if not route.upload}
    adapters |= {(path, "reply"): _list_of(route.reply) for path, route in ROUTES.items() if route.reply}
    schemas, definitions = TypeAdapter.json_schemas(
        [(key, "validation", adapter) for key, adapter in adapters.items()], ref_template=_REFERENCE
    )
    for path, route in ROUTES.items():
        request, reply = (schemas.get(((path, part), "validation")) for part in ("request", "reply"))
        document["paths"][path]["post"] |= _operation(route, request, reply and reply["items"])
    components = document.setdefault("components", {})
    components["schemas"] = components.get("schemas", {}) | definitions["$defs"]
    components.setdefault("securitySchemes", {})["key"] = _KEY
    document["x-formats"] = {
        name: {
            "meaning": known.meaning,
            "width": known.width or None,
            "relative": known.whole is not None,
            "angle_unit": known.angle_unit,
        }
        for name, known in FORMATS.items()
    }
