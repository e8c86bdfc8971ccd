from contextlib import ExitStack, closing
from http.client import HTTPConnection
from threading import Event, Thread

import pytest
import waitress
from waitress.wasyncore import close_all

from evalplatform.receiving import KEPT_ALIVE, Channel, Sockets
from tests.services import eventually


class Server:
    """Waitress as `serve` sets it up, around a page that waits until it may answer."""

    def __init__(self, stack):
        self.stack, self.sockets, self.may_answer = stack, Sockets(), Event()
        self.server = waitress.create_server(
            self.page, map=self.sockets, listen="127.0.0.1:0", threads=1, asyncore_use_poll=True
        )
        self.server.channel_class = Channel
        self.loop = Thread(target=self.server.run, daemon=True)
        self.loop.start()

    def page(self, _, start_response):
        self.may_answer.wait()
        start_response("200 OK", [("Content-Length", "4")])
        return [b"page"]

    def connect(self):
        link = HTTPConnection("127.0.0.1", int(self.server.effective_port), timeout=60)
        self.stack.enter_context(closing(link)).connect()
        return link

    def stop(self):
        self.may_answer.set()
        self.server.task_dispatcher.shutdown()
        self.server.trigger.pull_trigger(lambda: close_all(self.sockets))
        self.loop.join()


@pytest.fixture
def server():
    with ExitStack() as stack:
        made = Server(stack)
        stack.callback(made.stop)
        yield made


def test_queued_requests_cost_the_loop_nothing_and_all_get_their_reply(server):
    idle = len(server.sockets.items())
    links = [server.connect() for _ in range(20)]
    eventually(lambda: len(server.sockets.items()) == idle + 20)
    for link in links:
        link.request("GET", "/")
    eventually(lambda: len(server.sockets.items()) == idle)
    server.may_answer.set()
    assert [link.getresponse().read() for link in links] == [b"page"] * 20
    eventually(lambda: len(server.sockets.items()) == idle + 20)


@pytest.mark.parametrize(("others", "closed_after_page"), [(0, False), (KEPT_ALIVE, True)])
def test_in_a_crowd_a_connection_lasts_for_an_answer_and_its_next_page(server, others, closed_after_page):
    server.may_answer.set()
    *_, link = (server.connect() for _ in range(others + 1))
    closed = []
    for method in ("POST", "GET"):
        link.request(method, "/")
        reply = link.getresponse()
        assert reply.read() == b"page"
        closed.append(reply.will_close)
    assert closed == [False, closed_after_page]
