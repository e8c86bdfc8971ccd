"""Subjects without JavaScript."""

import html
import re
import urllib.request
from urllib.parse import urlencode

from django.test import Client


class Visitor:
    """Sends what a browser would: the page's hidden inputs and its button."""

    def __init__(self, study):
        self.link, self.client = f"/s/{study.slug}/", Client(enforce_csrf_checks=True)
        self.reload()

    def _fetch(self, data):
        reply = self.client.get(self.link) if data is None else self.client.post(self.link, data, follow=True)
        self.status = reply.status_code
        return reply.content.decode()

    def reload(self):
        self.page = self._fetch(None)
        return self

    def send(self, data):
        self.page = self._fetch(data)
        return self

    @property
    def form(self):
        return dict(re.findall(r'type="(?:hidden|submit)" name="(\w+)" value="([^"]*)"', self.page))

    @property
    def texts(self):
        return [html.unescape(text) for text in re.findall(r'class="stimulus"[^>]*>([^<]*)<', self.page)]

    @property
    def code(self):
        return next(iter(re.findall(r'class="code"[^>]*>(\w+)<', self.page)), None)

    def says(self, words):
        return words in html.unescape(self.page)

    def submit(self, **fields):
        return self.send(self.form | fields)

    def begin(self):
        while self.form and not self.texts:
            self.submit()
        return self

    def answer(self, answer="yes"):
        ranks = {f"rank_{n}": n for n in range(1, len(self.texts) + 1)}
        return self.submit(**(ranks if "rank_1" in self.page else {"answer": answer}))

    def finish(self, answer="yes"):
        self.begin()
        while self.texts:
            before = self.form["trial"]
            assert self.answer(answer).form.get("trial") != before
        return self


class HttpVisitor(Visitor):
    def __init__(self, link):
        self.link = link
        self.opener = urllib.request.OpenerDirector()
        for kind in (
            "HTTPHandler",
            "HTTPCookieProcessor",
            "HTTPRedirectHandler",
            "HTTPErrorProcessor",
            "HTTPDefaultErrorHandler",
        ):
            self.opener.add_handler(getattr(urllib.request, kind)())
        self.reload()

    def _fetch(self, data):
        with self.opener.open(self.link, data and urlencode(data).encode(), timeout=60) as reply:
            return reply.read().decode()
