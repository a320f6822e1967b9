import subprocess
from pathlib import Path

import pytest

from rotiou_service.api.routes import EXAMPLES

FOLDER = Path(__file__).parents[2] / "examples" / "typescript"


@pytest.mark.skipif(not (FOLDER / "node_modules").is_dir(), reason="make test-client installs the generator")
def test_a_generated_client_type_checks_and_calls_every_json_route(server):
    built = subprocess.run(["npm", "run", "build"], cwd=FOLDER, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    called = subprocess.check_output(["node", "client.ts", server.url], cwd=FOLDER, text=True)
    assert set(called.split()) == {"200", "/healthz", "/readyz", *EXAMPLES}
