"""Simulated subjects who try again when the server fails, and who remember what it told them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from random import Random
from urllib.parse import urlencode

from tests.services import eventually
from tests.visitors import Visitor

UNREACHABLE = 0  # in place of a status


class PatientSubject(Visitor):
    """Gives each trial one answer. After a failure it sends that again or reloads the page, by chance."""

    def __init__(self, port, link, seed):
        self.port, self.link, self._rng = port, link, Random(seed)
        self.cookies, self.failures = {}, Counter()
        self.given = {}  # by trial: each text, with its answer
        self.acknowledged = 0  # the last trial that the server said it had
        self.reload()

    def request(self, data):
        """Its status and body, with no redirect followed."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            try:
                connection.request(
                    "POST" if data else "GET", self.link, data and urlencode(data), self.headers
                )
                reply = connection.getresponse()
                body = reply.read().decode()
            except (ConnectionError, HTTPException):
                self.failures[UNREACHABLE] += 1
                return UNREACHABLE, ""
        for cookie in reply.headers.get_all("Set-Cookie", []):
            self.cookies.update([cookie.partition(";")[0].split("=")])
        if reply.status not in (200, 303):
            assert (reply.status, "Try again" in body) == (503, True), body
            self.failures[reply.status] += 1
        return reply.status, body

    @property
    def headers(self):
        cookies = "; ".join(map("=".join, self.cookies.items()))
        return {"Cookie": cookies, "Content-Type": "application/x-www-form-urlencoded"}

    def _fetch(self, data):
        if data:
            eventually(lambda: self.request(data)[0] == 303)

        def page():
            status, body = self.request(None)
            return status == 200 and body

        return eventually(page)

    def filled_in(self):
        trial, texts = int(self.form["trial"]), self.texts
        ranks = list(map(str, self._rng.sample(range(1, len(texts) + 1), len(texts))))
        chosen = ranks if len(texts) > 1 else [self._rng.choice(["yes", "no", "cant_tell"])]
        shown, answers = zip(
            *self.given.setdefault(trial, list(zip(texts, chosen, strict=True))), strict=True
        )
        assert list(shown) == texts
        names = [f"rank_{place}" for place in range(1, len(texts) + 1)] if len(texts) > 1 else ["answer"]
        return self.form | dict(zip(names, answers, strict=True))

    def try_once(self):
        """Whether the answer was acknowledged. If not, the page stays."""
        trial = int(self.form["trial"])
        assert trial > self.acknowledged, "an acknowledged answer was lost"
        assert trial <= len(self.given) + 1, "a trial was skipped"
        if self.request(self.filled_in())[0] != 303:
            return False
        self.acknowledged = trial
        return True

    def answer_up_to(self, last):
        def is_there():
            while self.texts and int(self.form["trial"]) <= last:
                taken = self.try_once()
                if taken or self._rng.random() < 0.5:
                    self.reload()
                if not taken:
                    return False
            return True

        eventually(is_there, 300)
        return self


def together(act, crowd):
    with ThreadPoolExecutor(len(crowd)) as pool:
        return list(pool.map(act, crowd))


def told_and_stored(installation, slug, texts, crowd):
    """The judgements of each completion code: as its subject gave them, and as the export has them."""
    told = {
        one.code: [
            (trial, position, *judgement)
            for trial, given in one.given.items()
            for position, judgement in enumerate(given, 1)
        ]
        for one in crowd
    }
    codes = {row["subject"]: row["code"] for row in installation.table(slug, "subjects")}
    assert len(told) == len(crowd) == len(codes)
    stored = {code: [] for code in codes.values()}
    for row in installation.table(slug, "judgements"):
        text = texts[row["item"], row["system"], row["condition"]]
        stored[codes[row["subject"]]].append((int(row["trial"]), int(row["position"]), text, row["answer"]))
    return told, stored
