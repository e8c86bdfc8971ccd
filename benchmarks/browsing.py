"""Simulated subjects, on a client that is light enough to share two cores with the server."""

import html
import json
import re
from dataclasses import dataclass, field
from http.client import HTTPConnection
from random import Random
from typing import Any
from urllib.parse import urlencode

CHOICES = ["yes", "no", "cant_tell"]


class Refused(Exception):
    """The server answered with an error, or with another page than was due."""


class Browser:
    """Keeps its cookies and its connection, and follows redirects. It never sends a request twice."""

    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.cookies: dict[str, str] = {}

    def get(self, path: str) -> str:
        return self._fetch("GET", path, None, {})

    def post_form(self, path: str, fields: dict[str, str]) -> str:
        return self._fetch(
            "POST", path, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"}
        )

    def post_json(self, path: str, document: Any) -> str:
        return self._fetch("POST", path, json.dumps(document), {"Content-Type": "application/json"})

    def _fetch(self, method: str, path: str, body: str | None, headers: dict[str, str]) -> str:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        self.connection.request(method, path, body, headers | {"Cookie": cookies})
        reply = self.connection.getresponse()
        page = reply.read().decode()
        for cookie in reply.headers.get_all("Set-Cookie", []):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if reply.status in (302, 303):
            return self.get(reply.headers["Location"])
        if reply.status != 200:
            raise Refused(f"{method} {path}: {reply.status}")
        return page


@dataclass
class SimulatedSubject:
    """Answers at random, and remembers what the server acknowledged."""

    browser: Browser
    link: str
    rng: Random
    page: str = ""
    acknowledged: list[tuple[str, str]] = field(default_factory=list)  # each text, with its answer

    @property
    def form(self) -> dict[str, str]:
        return dict(re.findall(r'type="(?:hidden|submit)" name="(\w+)" value="([^"]*)"', self.page))

    @property
    def texts(self) -> list[str]:
        return [html.unescape(text) for text in re.findall(r'class="stimulus"[^>]*>([^<]*)<', self.page)]

    @property
    def code(self) -> str | None:
        return next(iter(re.findall(r'class="code"[^>]*>([\w-]+)<', self.page)), None)

    def join(self) -> None:
        self.page = self.browser.get(self.link)
        for _ in ("consent", "instructions"):
            self.page = self.browser.post_form(self.link, self.form)
        if not self.texts:
            raise Refused("joining led to no trial")

    def answer(self) -> None:
        """Sends an answer, and loads the next page."""
        form, texts = self.form, self.texts
        if len(texts) == 1:
            given = {"answer": self.rng.choice(CHOICES)}
        else:
            ranks = self.rng.sample(range(1, len(texts) + 1), len(texts))
            given = {f"rank_{place}": str(rank) for place, rank in enumerate(ranks, 1)}
        self.page = self.browser.post_form(self.link, form | given)
        if not self.code and self.form.get("trial") != str(int(form["trial"]) + 1):
            raise Refused(f"trial {form['trial']} led to neither the next one nor a code")
        self.acknowledged += zip(texts, given.values(), strict=True)
