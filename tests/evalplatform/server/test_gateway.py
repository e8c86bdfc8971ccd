"""Slow, silent and vanishing clients, on a real server."""

import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path

import pytest

from tests.installation import Installation, listens
from tests.services import eventually
from tests.visitors import HttpVisitor

CHUNKED = "Transfer-Encoding: chunked"


def start_pages(installation, idle_seconds):
    pages = Path(__file__).with_name("pages.py")
    installation.launch([sys.executable, pages, installation.port, idle_seconds])
    eventually(lambda: listens(installation.port))
    return installation


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("pages")) as installation:
        yield start_pages(installation, 600)


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]).encode()


def sending(server, data):
    link = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    link.sendall(data)
    return link


def fetch(server, path, body=None):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as link:
        link.request("POST" if body else "GET", path, body)
        return link.getresponse().read()


def times_reached(pages, path):
    log = pages.folder / "paths.log"
    return log.read_text().split().count(path) if log.exists() else 0


def test_idle_connections_slow_headers_and_slow_bodies_hold_nobody_up(installation):
    installation.open_study("s", 2, classification=1)
    installation.serve()
    starts = [b"", b"GET /s/s/ HTTP/1.1\r\nHo"]
    for path in ("/s/s/", "/admin/login/"):
        starts += [head("POST", path, "Content-Length: 9") + b"a=", head("POST", path, CHUNKED) + b"9\r\na="]
    with ExitStack() as stack:
        for start in starts * 100:
            stack.enter_context(sending(installation, start))
        assert HttpVisitor(f"{installation.url}/s/s/").begin().finish().code
        assert HttpVisitor(f"{installation.url}/admin/login/").says("Password")


@pytest.mark.parametrize("path", ["/slow", "/endless"])
def test_researchers_slow_pages_and_unread_downloads_do_not_hold_up_subjects(pages, path):
    logged = len(pages.log.read_text())
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(sending(pages, head("GET", path)))
        eventually(lambda: times_reached(pages, path) == 8)  # all the researchers' threads
        assert fetch(pages, "/static/a.css") == b""
        assert fetch(pages, "/s/release", b"answer") == b"answer"
    assert fetch(pages, "/admin/") == b""  # the threads are free again once those clients have left
    assert "Traceback" not in pages.log.read_text()[logged:]


@pytest.mark.parametrize(("header", "half"), [("Content-Length: 9", b"a=1"), (CHUNKED, b"3\r\na=1\r\n")])
def test_half_a_body_never_reaches_a_page(pages, header, half):
    with sending(pages, head("POST", "/s/half", header) + half) as link:
        link.shutdown(socket.SHUT_WR)
        assert not link.recv(100).startswith(b"HTTP/1.1 2")
    assert (fetch(pages, "/s/whole", iter([b"a=", b"1"])), times_reached(pages, "/s/half")) == (b"a=1", 0)


def test_a_chunked_upload_is_refused_as_it_passes_the_limit(pages):
    assert len(fetch(pages, "/upload", iter([bytes(10**6)] * 2))) == 2 * 10**6
    with sending(pages, head("POST", "/unending", CHUNKED) + b"ffffff\r\n" + bytes(2 * 10**6 + 1)) as link:
        assert link.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 413"
    assert times_reached(pages, "/unending") == 0


def test_a_long_download_is_whole_and_one_that_fails_does_not_look_whole(pages):
    assert list(map(int, fetch(pages, "/long").split())) == list(range(200_000))
    with pytest.raises((IncompleteRead, ConnectionError)):
        fetch(pages, "/broken")


def test_the_server_gives_up_on_clients_that_neither_send_nor_read(installation):
    start_pages(installation, 1)
    silent = sending(installation, head("POST", "/s/half", "Content-Length: 9") + b"a=")
    with silent, closing(HTTPConnection("127.0.0.1", installation.port, timeout=60)) as unread:
        unread.request("GET", "/endless")
        assert silent.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 408"
        eventually((installation.folder / "closed").exists)
        with pytest.raises((IncompleteRead, ConnectionError)):
            unread.getresponse().read()
    assert times_reached(installation, "/s/half") == 0
