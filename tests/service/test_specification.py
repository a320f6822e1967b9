import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema_rs

from rotiou_service.api.routes import ROUTES
from rotiou_service.app import specification
from rotiou_service.label_studio.addresses import HOOK_PATH

FILE = Path(__file__).parents[2] / "openapi" / "openapi.json"


def test_the_file_is_current():
    assert FILE.read_text() == specification(), "run make openapi"


def test_every_route_has_a_description_and_an_example_that_works(server, tmp_path):
    posts = {path: item["post"] for path, item in json.loads(FILE.read_text())["paths"].items() if "post" in item}
    assert posts.pop(HOOK_PATH)["description"]
    assert posts.keys() == ROUTES.keys()
    assert all(post["description"] for post in posts.values())
    for path, post in posts.items():
        if ROUTES[path].upload:
            script = post["x-codeSamples"][0]["source"].replace("localhost:8000", f"--fail {server.url}")
            assert subprocess.check_output(script, shell=True, cwd=tmp_path)
            continue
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


def test_every_field_has_a_description():
    document = json.loads(FILE.read_text())
    bodies = [item["post"]["requestBody"]["content"] for item in document["paths"].values() if "post" in item]
    forms = [body["multipart/form-data"]["schema"] for body in bodies if "multipart/form-data" in body]
    schemas = [*document["components"]["schemas"].values(), *forms]
    fields = [(one.get("title"), name, field) for one in schemas for name, field in one.get("properties", {}).items()]
    assert len(fields) > 200
    assert [(title, name) for title, name, field in fields if not field.get("description")] == []


def test_the_specification_itself_wants_a_unit_for_cxcywha():
    schema = json.loads(FILE.read_text()) | {"$ref": "#/components/schemas/MatrixRequest"}
    is_valid = jsonschema_rs.Draft202012Validator(schema).is_valid
    assert [is_valid({"format": "cxcywha", "a": [], "angle_unit": unit}) for unit in ("deg", None)] == [True, False]
    assert [is_valid({"format": name, "a": []}) for name in ("opencv", "cxcywha")] == [True, False]
