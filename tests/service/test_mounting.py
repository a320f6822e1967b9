"""The app inside a platform's own FastAPI service."""

import asyncio
import json

import httpx
import pytest
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from pydantic import ValidationError

import rotiou
from benchmarks import workloads
from benchmarks.load import as_json
from rotiou_service.api.routes import EXAMPLES, ROUTES
from rotiou_service.app import create_app
from rotiou_service.settings import Settings
from tests.service.checks import problem


def send(app, method, path, **request):
    async def exchange():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://platform") as client:
            return await client.request(method, path, **request)

    return asyncio.run(exchange())


def mounted(app):
    platform = FastAPI()
    platform.mount("/geometry", app)
    return platform


async def signed_in(request: Request, response: Response):
    if "x-user" not in request.headers:
        raise HTTPException(403, "Sign in first")
    response.headers["x-body-bytes"] = str(len(await request.body()))


def test_middleware_of_the_platform_and_of_the_app_sees_every_route():
    app, seen = create_app(Settings()), []
    platform = mounted(app)

    async def note(request, call_next):
        response = await call_next(request)
        seen.append((request.scope["route"].path, response.status_code))
        return response

    app.middleware("http")(note)
    platform.middleware("http")(note)
    for path, route in ROUTES.items():
        send(platform, "POST", f"/geometry{path}", json=route.example)
    assert seen[::2] == [(path, 200 if path in EXAMPLES else 422) for path in ROUTES]
    assert [status for _, status in seen[1::2]] == [status for _, status in seen[::2]]


def test_a_dependency_guards_every_route_and_may_read_the_body():
    app = create_app(Settings(), dependencies=[Depends(signed_in)])
    platform, body = mounted(app), json.dumps(EXAMPLES["/iou"])
    for path in ROUTES:
        assert problem(send(platform, "POST", f"/geometry{path}", content=body), 403)["msg"] == "Sign in first"
    reply = send(platform, "POST", "/geometry/iou", content=body, headers={"x-user": "A"})
    assert (reply.json()["values"], reply.headers["x-body-bytes"]) == ([0.25], str(len(body)))
    app.dependency_overrides[signed_in] = lambda: None
    assert send(platform, "POST", "/geometry/iou", content=body).status_code == 200


def test_dependencies_also_hold_where_its_router_is_included():
    platform = FastAPI()
    platform.include_router(create_app(Settings()).router, dependencies=[Depends(signed_in)])
    assert send(platform, "POST", "/iou", json=EXAMPLES["/iou"]).status_code == 403
    assert send(platform, "POST", "/iou", json=EXAMPLES["/iou"], headers={"x-user": "A"}).json()["values"] == [0.25]


@pytest.mark.parametrize("dependencies", [[], [Depends(signed_in)]])
def test_large_requests_and_replies_need_no_sidecar(boxes, dependencies):
    platform, user = mounted(create_app(Settings(), dependencies=dependencies)), {"x-user": "A"}
    body = {"format": "opencv", "a": boxes(400)}
    reply = send(platform, "POST", "/geometry/matrix", json=body, headers=user)
    assert reply.json()["values"] == rotiou.matrix(**body).tolist()
    body = {"format": "opencv", "images": workloads.project(40)}
    reply = send(platform, "POST", "/geometry/agreement", content=as_json(body), headers=user)
    assert reply.json()["f1"] == rotiou.agreement(**body).f1


def test_its_settings_and_pages_hold_under_the_prefix(monkeypatch):
    monkeypatch.setenv("ROTIOU_API_KEY", "key")
    platform = mounted(create_app())
    problem(send(platform, "POST", "/geometry/iou", json=EXAMPLES["/iou"]), 401)
    for page in "", "docs", "readyz", "playground/icon.svg":
        assert send(platform, "GET", f"/geometry/{page}").status_code == 200
    specification = send(platform, "GET", "/geometry/openapi.json").json()
    assert specification["servers"] == [{"url": "/geometry"}]
    assert "requestBody" in specification["paths"]["/iou"]["post"]


@pytest.mark.parametrize(
    "change", [{"format": "cxcywha"}, {"format": "boxes"}, {"format": "opencv", "angle_unit": "rad"}]
)
@pytest.mark.parametrize("path", sorted(EXAMPLES.keys() - {"/batch"}))
def test_pydantic_itself_refuses_a_wrong_format_or_unit(path, change):
    with pytest.raises(ValidationError, match=r"angle_unit|format"):
        ROUTES[path].request.validate_python(EXAMPLES[path] | {"angle_unit": None} | change)
