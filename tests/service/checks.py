import socket
import time
from http.client import parse_headers
from types import SimpleNamespace

from prometheus_client.parser import text_string_to_metric_families


def problem(response, status):
    """The first problem of an error reply, once its shape has been checked."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json"), response.text
    assert list(response.json()) == ["detail"]
    assert all(sorted(one) == ["loc", "msg", "type"] for one in response.json()["detail"])
    return response.json()["detail"][0]


def metric(running, name, **labels):
    samples = (
        sample
        for family in text_string_to_metric_families(running.client.get("/metrics").text)
        for sample in family.samples
    )
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def raw(running, data):
    connection = socket.create_connection(("127.0.0.1", running.port), timeout=60)
    connection.sendall(data)
    return connection


def head(path, length, more=""):
    return f"POST {path} HTTP/1.1\r\nhost: test\r\ncontent-length: {length}\r\n{more}\r\n".encode()


def read_reply(stream, has_body=True):
    """The next reply on a connection. It must state its length."""
    status, headers = int(stream.readline().split()[1]), parse_headers(stream)
    body = stream.read(int(headers["content-length"])) if has_body and status != 100 else b""
    return SimpleNamespace(status=status, headers=headers, body=body)
