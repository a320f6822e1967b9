"""Slow links, stalls and compressed bodies."""

import gzip
import json
import select
import socket
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import eventually, head, metric, problem, raw, read_reply
from tests.serving import running_server

PAIR = json.dumps(EXAMPLES["/iou"]).encode()
GZIP = {"content-encoding": "gzip"}
TIMEOUT = 1.5


@pytest.fixture(scope="module")
def impatient():
    with running_server(workers=1, client_timeout=TIMEOUT) as running:
        yield running


def slow_reader(running, boxes):
    """A connection with a small window, on which 32 MB are due."""
    body, connection = json.dumps({"format": "opencv", "a": boxes(2000)}).encode(), socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32_768)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", running.port))
    connection.sendall(head("/matrix", len(body), "accept: application/x-npy\r\nconnection: close\r\n") + body)
    return connection


def rest_of(connection):
    size = 0
    with suppress(ConnectionResetError):
        while piece := connection.recv(1 << 20):
            size += len(piece)
    return size


def test_a_steady_upload_may_take_longer_than_the_timeout(impatient):
    def steadily():
        for _ in range(30):
            time.sleep(TIMEOUT / 10)
            yield b" " * 10_000
        yield PAIR

    assert impatient.client.post("/iou", content=steadily()).json()["values"] == [0.25]


def test_a_steady_download_may_take_longer_than_the_timeout(impatient, boxes):
    with slow_reader(impatient, boxes) as connection:
        size = 0
        for _ in range(30):
            time.sleep(TIMEOUT / 10)
            size += len(connection.recv(32_768))
        assert size + rest_of(connection) > 8 * 2000**2


def test_a_trickle_gets_408_however_fast_it_began(impatient):
    with raw(impatient, head("/iou", 10**7) + b" " * 5_000_000) as connection:
        for _ in range(100):
            if select.select([connection], [], [], TIMEOUT / 10)[0]:
                break
            connection.sendall(b" ")
        else:
            pytest.fail("The trickle keeps its place")
        assert connection.recv(12).endswith(b"408")
    eventually(lambda: metric(impatient, "rotiou_requests_total", status="408") == 1)
    assert metric(impatient, "rotiou_queue_bytes") == 0


def test_a_download_that_stalls_is_cut_and_frees_its_room(impatient, boxes):
    with slow_reader(impatient, boxes) as connection:
        eventually(lambda: metric(impatient, "rotiou_requests_total", status="499") == 1)
        assert metric(impatient, "rotiou_queue_bytes") == 0
        assert rest_of(connection) < 8 * 2000**2


def test_an_idle_connection_outlasts_the_timeout(impatient):
    with raw(impatient, b"") as connection, connection.makefile("rb") as stream:
        for pause in 2 * TIMEOUT, 0:
            connection.sendall(head("/iou", len(PAIR)) + PAIR)
            assert read_reply(stream).status == 200
            time.sleep(pause)


def test_promised_bytes_take_no_room(impatient, boxes):
    with ExitStack() as uploads:
        for _ in range(5):
            upload = uploads.enter_context(raw(impatient, head("/iou", 64 << 20, "expect: 100-continue\r\n")))
            assert upload.recv(12).endswith(b"100")
            upload.sendall(b"{")
        assert impatient.client.post("/matrix", json={"format": "opencv", "a": boxes(200)}).status_code == 200


@pytest.mark.parametrize("count", [1, 3000, 40_000])
def test_a_gzip_body_gets_the_same_reply(server, boxes, count):
    body = json.dumps({"format": "opencv", "a": boxes(count), "b": boxes(count)}).encode()
    in_two_members = gzip.compress(body[:20], 1) + gzip.compress(body[20:], 1)
    reply = server.client.post("/iou", content=in_two_members, headers=GZIP)
    assert (reply.status_code, reply.content) == (200, server.client.post("/iou", content=body).content)


def test_a_form_may_be_gzipped(server):
    files = [("files", (f"{labeler}/P1.txt", b"0 0 40 0 40 10 0 10 ship 0")) for labeler in "AB"]
    form = httpx.Request("POST", server.url, files=files)
    headers = GZIP | {"content-type": form.headers["content-type"]}
    assert server.client.post("/agreement/files", content=gzip.compress(form.read()), headers=headers).json()["f1"] == 1


def test_the_limit_is_on_the_unpacked_size(guarded):
    fits, too_large = (gzip.compress(PAIR.ljust(size)) for size in (200_000, 200_001))
    assert guarded.client.post("/iou", content=fits, headers=GZIP).status_code == 200
    assert "Unpacked" in problem(guarded.client.post("/iou", content=too_large, headers=GZIP), 413)["msg"]
    problem(guarded.client.post("/iou", content=gzip.compress(bytes(10**8)), headers=GZIP), 413)


@pytest.mark.parametrize("damage", [lambda _: PAIR, lambda z: z[:-4], lambda z: z[:30] + bytes(9) + z[39:]])
def test_damaged_gzip_is_refused(server, damage):
    reply = server.client.post("/iou", content=damage(gzip.compress(PAIR)), headers=GZIP)
    assert problem(reply, 400)["type"] == "gzip_invalid"
