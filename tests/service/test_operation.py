import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from rotiou_service.api.routes import EXAMPLES
from rotiou_service.settings import Settings, read_settings
from tests.service.checks import eventually, metric, problem
from tests.serving import SERVE, environment, free_port, running_server

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threads": "0"}, "ROTIOU_THREADS: Input should be greater than 0"),
        ({"max_boxes": "many"}, "ROTIOU_MAX_BOXES: Input should be a valid integer"),
        ({"apikey": "x"}, "did you mean ROTIOU_API_KEY?"),
        ({"api_key": ""}, "ROTIOU_API_KEY: Not a valid value"),
        ({"cors_origins": "label.example"}, "ROTIOU_CORS_ORIGINS: Not a valid value"),
        ({"device": "cuda"}, "ROTIOU_DEVICE: CUDA"),
    ],
)
def test_a_wrong_setting_stops_the_start(settings, message):
    variables = environment(port=free_port(), **settings) | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(SERVE, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_taken_port_stops_the_start(server):
    done = subprocess.run(
        [*SERVE, "--port", str(server.port)], env=environment(), capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, "cannot listen" in done.stderr) == (2, True)


def test_the_default_address_is_loopback_and_kubernetes_links_are_not_settings():
    links = {
        "ROTIOU_PORT": "tcp://a:80",
        "ROTIOU_SERVICE_HOST": "a",
        "ROTIOU_PORT_80_TCP_ADDR": "a",
        "ROTIOU_B_SERVICE_PORT": "80",
    }
    assert (read_settings(links).host, read_settings(links).port) == ("127.0.0.1", 8000)


def test_every_setting_is_documented_with_its_default():
    table = (ROOT / "docs" / "operations.md").read_text()
    for name, field in Settings.model_fields.items():
        default = "" if field.default in (None, "") else f"`{str(field.default).lower()}` "
        assert f"| `ROTIOU_{name.upper()}` | {default}| {field.description} |" in table


def test_metrics_add_up_over_workers():
    with running_server(workers=3) as running:
        for at in range(40):
            httpx.post(running.url + "/iof", json=EXAMPLES["/iof"] if at % 4 else {}, trust_env=False, verify=False)
        eventually(lambda: metric(running, "rotiou_request_seconds_count", route="/iof") == 40)
        assert metric(running, "rotiou_requests_total", route="/iof", status="200") == 30
        assert metric(running, "rotiou_requests_total", route="/iof", status="422") == 10


def test_the_scrape_annotations_name_a_port_whose_metrics_need_no_key():
    pod = next(yaml.safe_load_all((ROOT / "deploy" / "kubernetes.yaml").read_text()))["spec"]["template"]
    variables = {one["name"]: one.get("value") for one in pod["spec"]["containers"][0]["env"]}
    assert pod["metadata"]["annotations"]["prometheus.io/port"] == variables["ROTIOU_METRICS_PORT"]
    port = free_port()
    with running_server(api_key="key", metrics_port=port, workers=1) as running:
        problem(running.client.get("/metrics", headers={"host": f"127.0.0.1:{port}"}), 401)
        assert 'route="/metrics",status="401"' in running.client.get(f"http://127.0.0.1:{port}/metrics").text
        problem(running.client.post(f"http://127.0.0.1:{port}/iou", json=EXAMPLES["/iou"]), 401)


def test_logs_are_json_with_the_request_id_and_no_body(server):
    body = EXAMPLES["/nms"] | {"labels": ["confidential"] * 3}
    assert server.client.post("/nms", json=body, headers={"x-request-id": "mine-1"}).headers["x-request-id"] == "mine-1"
    made_up = server.client.get('/a%0A"b', headers={"x-request-id": '<x> "y"'}).headers["x-request-id"]
    eventually(lambda: made_up in server.log.read_text())
    entries = {entry.get("request_id"): entry for entry in map(json.loads, server.log.read_text().splitlines())}
    assert entries["mine-1"].items() >= {"method": "POST", "path": "/nms", "status": 200}.items()
    assert entries[made_up]["path"] == '/a\n"b'
    assert "confidential" not in server.log.read_text()


def test_after_warming_up_nothing_is_compiled_or_imported():
    script = """
import gc, sys, numba, orjson, numpy as np
from benchmarks import workloads
from rotiou.cpu import loops
from rotiou_service.api.answering import answer
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import ROUTES
from rotiou_service.runtime.warming import warm_up
from rotiou_service.settings import Settings
from tests.service.requests import varied_requests, varied_uploads

def loaded():
    kernels = [one for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher]
    return sum(len(one.signatures) for one in kernels), len(loops._compiled), {m.split(".")[0] for m in sys.modules}

requests = [(path, orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)) for path, body in varied_requests()]
uploads = list(varied_uploads())
warm_up()
before = loaded()
for path, body in requests:
    reply = answer(Call(ROUTES[path], body, Settings()))
    assert reply.status == 200, (path, reply)
for path, body, accept, content_type in uploads:
    reply = answer(Call(ROUTES[path], body, Settings(), accept, content_type))
    assert reply.status == 200, (path, reply)
assert loaded() == before, (loaded()[:2], before[:2], loaded()[2] - before[2])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
