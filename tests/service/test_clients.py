"""The default HTTP clients of several languages, and what they do on the wire."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rotiou
from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import head, raw, read_reply

FOLDER = Path(__file__).parent / "clients"
PAIR = json.dumps(EXAMPLES["/iou"]).encode()
H2C = "connection: Upgrade, HTTP2-Settings\r\nupgrade: h2c\r\nhttp2-settings: AAMAAABk\r\n"


def program(*command):
    return lambda url, files: [*command, url, *files]


def curl(*options):
    def command(url, files):
        calls = [["--next", "-sS", *options, "-w", "\n%{http_code}\n", "--data-binary", f"@{f}", url] for f in files]
        return ["curl", *[word for call in calls for word in call][1:]]

    return command


CLIENTS = {
    "Java": program("java", FOLDER / "Post.java"),
    "Node": program("node", FOLDER / "post.mjs"),
    "urllib": program(sys.executable, FOLDER / "post.py"),
    "curl": curl(),
    "curl, HTTP/2": curl("--http2"),
    "curl, HTTP/1.0": curl("--http1.0"),
}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_gets_small_and_large_replies_and_its_413(server, boxes, tmp_path, name):
    small, large = ({"format": "opencv", "a": boxes(count)} for count in (2, 250))
    texts = json.dumps(small), json.dumps(large) + " " * 2_000_000, " " * 70_000_000, json.dumps(small)
    files = [tmp_path / f"{at}.json" for at in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    command = CLIENTS[name](server.url + "/matrix", files)
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    lines = subprocess.check_output(command, text=True, env=os.environ | {"no_proxy": "127.0.0.1"}).splitlines()
    assert lines[1::2] == ["200", "200", "413", "200"]
    expected = [rotiou.matrix(**body).tolist() for body in (small, large)]
    assert [json.loads(line).get("values") for line in lines[::2]] == [*expected, None, expected[0]]


def test_an_offer_to_upgrade_is_declined_however_the_bytes_are_cut(server):
    chunked = f"POST /iou HTTP/1.1\r\nhost: x\r\n{H2C}transfer-encoding: chunked\r\n\r\n{len(PAIR):x}\r\n".encode()
    two = head("/iou", len(PAIR), H2C) + PAIR + chunked + PAIR + b"\r\n0\r\n\r\n"
    for size in 1, 50, len(two):
        with raw(server, b"") as connection, connection.makefile("rb") as stream:
            for at in range(0, len(two), size):
                connection.sendall(two[at : at + size])
            assert [json.loads(read_reply(stream).body)["values"] for _ in range(2)] == [[0.25], [0.25]]


def test_a_large_reply_to_http_1_0_has_a_length_and_no_chunks(server, boxes):
    body = json.dumps({"format": "opencv", "a": boxes(300)}).encode()
    with (
        raw(server, head("/matrix", len(body)).replace(b"1.1", b"1.0") + body) as connection,
        connection.makefile("rb") as stream,
    ):
        reply = read_reply(stream)
        assert stream.read() == b""
    assert "transfer-encoding" not in reply.headers
    assert json.loads(reply.body)["shape"] == [300, 300]


def test_a_client_that_expects_100_continue_gets_it(server):
    with (
        raw(server, head("/iou", len(PAIR), "expect: 100-continue\r\n")) as connection,
        connection.makefile("rb") as stream,
    ):
        assert read_reply(stream).status == 100
        connection.sendall(PAIR + head("/iou", len(PAIR)) + PAIR)
        assert [read_reply(stream).status for _ in range(2)] == [200, 200]


def test_a_refusal_in_place_of_100_continue_closes_the_connection(server):
    with raw(server, head("/iou", 10**9, "expect: 100-continue\r\n")) as connection:
        connection.settimeout(10)
        with connection.makefile("rb") as stream:
            reply = read_reply(stream)
            assert (reply.status, reply.headers["connection"], stream.read()) == (413, "close", b"")


def test_head_has_no_body_and_keeps_the_connection(server):
    with (
        raw(
            server, b"HEAD /playground/icon.svg HTTP/1.1\r\nhost: x\r\n\r\n" + head("/iou", len(PAIR)) + PAIR
        ) as connection,
        connection.makefile("rb") as stream,
    ):
        assert [read_reply(stream, has_body).status for has_body in (False, True)] == [200, 200]


@pytest.mark.parametrize(
    "start", [b"CONNECT 127.0.0.1:1 HTTP/1.1\r\n\r\n", b"GET / HTTP/1.1\r\nx: " + b"x" * 2**20], ids=len
)
def test_a_tunnel_and_endless_headers_are_refused(server, start):
    with raw(server, start[: 2**20 + 1]) as connection, connection.makefile("rb") as stream:
        assert read_reply(stream).status == 400


def test_a_request_without_a_host_is_told_so(server):
    with raw(server, b"GET /healthz HTTP/1.1\r\n\r\n") as connection, connection.makefile("rb") as stream:
        reply = read_reply(stream)
    assert reply.status == 400
    assert "Host header" in json.loads(reply.body)["detail"][0]["msg"]
