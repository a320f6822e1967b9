import json
import os
import subprocess
import sys
from pathlib import Path

from rotiou_service.api.routes import ROUTES
from rotiou_service.app import specification

FILE = Path(__file__).parents[2] / "openapi" / "openapi.json"


def test_the_file_is_current():
    assert FILE.read_text() == specification(), "run make openapi"


def test_every_route_has_a_description_and_an_example_that_works(server, tmp_path):
    posts = {path: item["post"] for path, item in json.loads(FILE.read_text())["paths"].items() if "post" in item}
    assert posts.keys() == ROUTES.keys()
    assert all(post["description"] for post in posts.values())
    script = posts.pop("/agreement/files")["x-codeSamples"][0]["source"].replace("localhost:8000", server.url)
    assert json.loads(subprocess.check_output(script, shell=True, cwd=tmp_path))["f1"] == 1
    for path, post in posts.items():
        example = post["requestBody"]["content"]["application/json"]["examples"]["example"]["value"]
        assert server.client.post(path, json=example).status_code == 200


def test_schemathesis_finds_no_server_error_and_no_mismatch(server, tmp_path):
    # Rules that span fields refuse much that the schema allows, so acceptance is not among the checks.
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,"
    checks += "response_headers_conformance,response_schema_conformance"
    examples = os.environ.get("FUZZ_EXAMPLES")
    options = ["--url", server.url, "--checks", checks, "--seed", "1", "--max-examples", examples or "10"]
    options += [
        "--phases",
        "examples,coverage,fuzzing" if examples else "examples,fuzzing",
        "--suppress-health-check",
        "all",
    ]
    command = [Path(sys.executable).with_name("schemathesis"), "run", FILE, *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    print(done.stdout[-6000:])
    assert done.returncode == 0
