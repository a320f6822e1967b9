"""Starting, stopping, and living through damaged caches, lost processes and want of memory."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import rotiou
from benchmarks.load import memory
from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import eventually, head, problem, raw
from tests.serving import SERVE, children_of, running_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
# A service whose device takes as long to start as a certain file exists.
SLOW_DEVICE = """
import os, sys, time, rotiou
from rotiou_service.cli import main

def start_device(device, warm=True):
    while warm and os.path.exists(sys.argv[1]):
        time.sleep(0.01)
    return "slow"

rotiou.start_device = start_device
sys.exit(main(["serve", *sys.argv[2:]]))
"""


def refuses_connections(running):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", running.port)) != 0


def anew(running, path, body=None):
    """A request on a connection of its own."""
    return httpx.request("POST" if body else "GET", running.url + path, json=body, trust_env=False, timeout=10)


def worker_and_sidecar(running):
    return sorted(children_of(running.process.pid), key=lambda pid: os.getpriority(os.PRIO_PROCESS, pid))


def accepted_upload(running, path, length):
    connection = raw(running, head(path, length, "expect: 100-continue\r\n"))
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    return connection


@pytest.fixture
def cache(server, tmp_path):
    """A full cache but for one kernel, which is cut short; and that kernel's files."""
    folder = rotiou.warm_marker().parent
    copy = shutil.copytree(folder, tmp_path / "cache" / folder.name, ignore=shutil.ignore_patterns(".*"))
    cut = list(copy.glob("prepare_rows-*"))
    assert cut
    for file in cut:
        os.truncate(file, 100)
    return copy.parent, cut


def test_a_cut_file_in_the_cache_is_compiled_again(cache):
    with running_server(cache_dir=cache[0]) as running:
        assert running.client.post("/nms", json=EXAMPLES["/nms"]).json()["keep"] == [0, 2]
        assert "Traceback" not in running.log.read_text()
    assert any(file.stat().st_size > 100 for file in cache[1])


def test_a_cache_with_no_inode_left_does_not_stop_the_start(cache, tmp_path):
    volume, entries = tmp_path / "volume", len(list(cache[0].rglob("*")))
    volume.mkdir()
    mount = f"mount -t tmpfs -o nr_inodes={entries + 1} none {volume}"
    if subprocess.run(f"unshare -rm {mount}", shell=True, capture_output=True).returncode:
        pytest.skip("needs to mount a file system in a namespace of its own")
    script = f'{mount} && cp -r {cache[0]}/* {volume} && ! touch {volume}/more && exec "$@"'
    with running_server(["unshare", "-rm", "sh", "-c", script, "sh", *SERVE], cache_dir=volume) as running:
        assert running.client.post("/nms", json=EXAMPLES["/nms"]).json()["keep"] == [0, 2]
        assert "Traceback" not in running.log.read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_while_compiling_it_is_alive_but_not_ready_and_a_stop_frees_the_port(tmp_path, number):
    with running_server(wait="/healthz", cache_dir=tmp_path) as running:
        problem(running.client.get("/readyz"), 503)
        assert problem(running.client.post("/iou", json=EXAMPLES["/iou"]), 503)["type"] == "not_ready"
        eventually(lambda: len(children_of(running.process.pid)) > 1)
        others = children_of(running.process.pid)
        running.process.send_signal(number)
        assert running.process.wait(10) == (0 if number == signal.SIGTERM else -number)
        if number == signal.SIGTERM:
            assert not any(Path(f"/proc/{pid}").exists() for pid in others)
        eventually(lambda: refuses_connections(running), seconds=5)


def test_it_answers_while_a_device_starts_and_starts_again(tmp_path):
    (starting := tmp_path / "starting").touch()
    with running_server([sys.executable, "-c", SLOW_DEVICE, starting], wait="/healthz", device="cuda") as running:
        eventually(lambda: "Serving on" in running.log.read_text())
        assert [anew(running, path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        starting.unlink()
        eventually(lambda: anew(running, "/readyz").json().get("device_name") == "slow")
        starting.touch()
        os.kill(worker_and_sidecar(running)[0], signal.SIGKILL)
        eventually(lambda: "being replaced" in running.log.read_text())
        assert [anew(running, path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_sigterm_finishes_an_accepted_request_and_gives_up_on_a_stalled_one():
    body = json.dumps(EXAMPLES["/agreement"]).encode() + b" " * 100_000
    with running_server(shutdown_timeout=3) as running:
        with accepted_upload(running, "/agreement", len(body)) as slow, accepted_upload(running, "/iou", 9) as stalled:
            running.process.terminate()
            eventually(lambda: refuses_connections(running))
            slow.sendall(body)
            assert slow.recv(12).endswith(b"200")
            assert stalled.recv(12).endswith(b"503")
        assert running.process.wait(60) == 0


PATIENT = """import sys
from rotiou_service import cli
from rotiou_service.runtime import protocol
protocol._TIME_TO_ASK = 20
sys.exit(cli.main(["serve", *sys.argv[1:]]))"""


def test_a_client_that_connected_just_before_a_stop_is_answered():
    with (
        running_server([sys.executable, "-c", PATIENT], workers=1) as running,
        socket.create_connection(("127.0.0.1", running.port), 30) as early,
    ):
        # Connections are accepted in order.
        assert anew(running, "/healthz").status_code == 200
        running.process.terminate()
        eventually(lambda: refuses_connections(running))
        early.sendall(b"GET /healthz HTTP/1.1\r\nhost: rotiou\r\n\r\n")
        assert early.recv(12).endswith(b"200")


def test_workers_that_are_still_starting_obey_sigterm():
    with running_server(wait="/healthz", workers=8, shutdown_timeout=600) as running:
        eventually(lambda: "Serving on" in running.log.read_text())
        running.process.terminate()
        assert running.process.wait(30) == 0


def test_a_worker_that_dies_is_replaced():
    with running_server(workers=1, inline_bytes=0) as running:
        os.kill(worker_and_sidecar(running)[0], signal.SIGKILL)
        eventually(lambda: "A worker ended" in running.log.read_text())
        assert anew(running, "/agreement", EXAMPLES["/agreement"]).json()["f1"] == 0.8


def test_a_sidecar_that_dies_is_replaced_and_an_open_upload_goes_on():
    body = json.dumps(EXAMPLES["/agreement"]).encode()
    with (
        running_server(workers=1, inline_bytes=0) as running,
        accepted_upload(running, "/agreement", len(body)) as upload,
    ):
        os.kill(worker_and_sidecar(running)[1], signal.SIGKILL)
        eventually(lambda: "A sidecar ended" in running.log.read_text())
        assert anew(running, "/healthz").status_code == 200
        upload.sendall(body)
        assert upload.recv(12).endswith(b"200")


@pytest.mark.parametrize("padding", [0, 2_000_000], ids=["on a thread", "in the sidecar"])
def test_want_of_memory_is_a_503_and_the_service_goes_on(boxes, padding):
    limits = {"max_values": 10**9, "max_work": 10**10}
    with running_server(workers=1, threads=1, **limits) as running:
        for pid in children_of(running.process.pid):
            resource.prlimit(pid, resource.RLIMIT_AS, (memory([pid], "VmSize") + (300 << 20),) * 2)
        body = json.dumps({"format": "opencv", "a": boxes(10_000, 10**6)}) + " " * padding
        reply = running.client.post("/matrix", content=body)
        assert (problem(reply, 503)["type"], reply.headers["retry-after"]) == ("out_of_memory", "1")
        assert running.client.post("/matrix", json={"format": "opencv", "a": boxes(300)}).status_code == 200
