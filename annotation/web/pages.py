"""The pages that a subject sees. The real study and the researcher's preview both use them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.spec.platforms import Exit
from annotation.spec.questions import Question
from annotation.spec.study import StudySpec, TaskSpec
from annotation.tasks.base.forms import TrialForm, trial_form

LONGEST_MS = 365 * 24 * 3600 * 1000


def now_ms() -> int:
    return time.time_ns() // 10**6


def posted_number(request: HttpRequest, name: str) -> int | None:
    value = request.POST.get(name, "")
    return int(value) if value.isascii() and value.isdigit() and len(value) < 16 else None


def posted_options(request: HttpRequest, questions: Sequence[Question]) -> list[str | None]:
    return [one.chosen(posted_number(request, f"option_{n}")) for n, one in enumerate(questions, 1)]


def response_times(request: HttpRequest) -> tuple[int | None, int | None]:
    """By the server's clock and by the browser's. A senseless time is dropped; the answer is not."""
    shown, browser = posted_number(request, "shown"), posted_number(request, "browser_ms")
    server = None if shown is None else now_ms() - shown
    sensible = [ms if ms is not None and 0 <= ms < LONGEST_MS else None for ms in (server, browser)]
    return sensible[0], sensible[1]


@dataclass(frozen=True)
class Pages:
    request: HttpRequest
    spec: StudySpec
    task: TaskSpec | None = None
    trials: int | None = None
    preview_exit: str = ""  # set in a preview: the way back to the admin
    seal: str = ""  # which every form sends back, to say whose page it was
    may_withdraw: bool = False
    may_hand_on: bool = False

    @property
    def side_page(self) -> str:
        return self.request.GET.get("page", "")

    def link(self, page: str = "") -> str:
        """This address, which keeps the subject's id, or a page beside the study's own way."""
        if not self.request.GET:  # the usual case, which needs no copy
            return self.request.path + (f"?page={page}" if page else "")
        query = self.request.GET.copy()
        query.setlist("page", [page] if page else [])
        return f"{self.request.path}?{query.urlencode()}".removesuffix("?")

    @property
    def withdraw_link(self) -> str:
        return self.link("withdraw") if self.may_withdraw else ""

    @property
    def hand_on_link(self) -> str:
        return self.link("hand-on") if self.may_hand_on else ""

    def consent(self, text: str = "", version: str = "", may_decline: bool = False) -> HttpResponse:
        text = self._filled(text) or self._wording()["consent_text"]
        return self._render(
            "consent", text=text, version=version, decline=may_decline and self.link("declined")
        )

    def screening(self, version: str = "") -> HttpResponse:
        """It carries the consent along, so nothing is stored until it is answered."""
        hidden = {"consent": "yes", "version": version, "screening": "yes"}
        return self._questions("screening", self.spec.recruiting.screening, hidden)

    def check(self, number: int, question: Question, trial: int) -> HttpResponse:
        """Before that trial."""
        return self._questions("check", [question], {"check": str(number)}, number=trial)

    def _questions(
        self, template: str, questions: Sequence[Question], hidden: dict[str, str], **context: Any
    ) -> HttpResponse:
        refused = template in self.request.POST
        asked = zip(questions, posted_options(self.request, questions), strict=True)
        return self._render(template, asked=list(asked), hidden=hidden, refused=refused, **context)

    def interlude(self, name: str, hidden: dict[str, int], number: int = 0, **context: Any) -> HttpResponse:
        """A page with nothing to answer: a break, or a word on the practice."""
        return self._render("interlude", hidden=hidden, **self._parts(name, number) | context)

    def instructions(self) -> HttpResponse:
        return self._render("instructions")

    def form(self, number: int, texts: list[str], source: str = "") -> TrialForm:
        """Bound if the request is a POST, which the caller has matched to this trial."""
        data = self.request.POST if self.request.method == "POST" else None
        assert self.task
        return trial_form(self._kind, texts, self._wording(number), data, self.task, source)

    def practice(self, place: int, number: int, count: int, form: TrialForm) -> HttpResponse:
        """It posts its place in the practice with a minus, so that it can't pass for a real trial."""
        progress = replace(self, trials=count)._wording(number)["practice_progress"]
        return self.trial(-place, form, t=self._wording(number) | {"progress": progress})

    def trial(self, number: int, form: TrialForm, **context: Any) -> HttpResponse:
        # After a refused answer, the clocks run on.
        shown = posted_number(self.request, "shown") or now_ms()
        browser_ms = posted_number(self.request, "browser_ms") or ""
        return self._render(
            f"tasks/{self._kind}", number=number, form=form, shown=shown, browser_ms=browser_ms, **context
        )

    def done(self, code: str, link: str = "") -> HttpResponse:
        return self.end("done", Exit(code, link), debrief=self.spec.recruiting.debrief)

    def end(self, reason: str, way_out: Exit, **context: Any) -> HttpResponse:
        return self._render("done", reason=reason, **vars(way_out), **self._parts(reason), **context)

    def withdraw(self) -> HttpResponse:
        return self._confirm("withdraw")

    def withdraw_elsewhere(self, label: str) -> HttpResponse:
        context = self._parts("withdraw_elsewhere") | {"button": self._wording()["back_button"]}
        return replace(self, may_withdraw=False)._render("notice", 403, label=label, **context)

    def hand_on(self) -> HttpResponse:
        return self._confirm("hand_on")

    def _confirm(self, name: str) -> HttpResponse:
        return replace(self, may_withdraw=False)._render("confirm", name=name, **self._parts(name))

    def notice(self, reason: str, status: int = 200) -> HttpResponse:
        """`reason` starts the keys of the page's strings, as "paused" does."""
        return self._render("notice", status, **self._parts(reason))

    def try_again(self) -> HttpResponse:
        """Its button sends the same form again, which is harmless if that was stored after all."""
        if self.request.method != "POST":
            return self.notice("unavailable", 503)
        return self._render("unsaved", 503, sent=list(self.request.POST.items()), **self._parts("unsaved"))

    def _parts(self, name: str, number: int | None = None) -> dict[str, Any]:
        wording = self._wording(number)
        heading, text, button = (wording.get(f"{name}_{part}") for part in ("title", "text", "button"))
        return {"heading": heading, "text": text, "button": button}

    @property
    def _kind(self) -> str:
        assert self.task
        return self.task.kind

    def _wording(self, number: int | None = None) -> dict[str, str]:
        strings = self.spec.wording(self.task)
        return strings | {key: self._filled(text, number) for key, text in strings.items() if "{" in text}

    def _filled(self, text: str, number: int | None = None) -> str:
        # Not str.format: a researcher's own braces are text.
        return text.replace("{trials}", str(self.trials or "")).replace("{number}", str(number or ""))

    def _render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        context = {"page": self, "t": self._wording(context.get("number"))} | context
        return render(self.request, f"subject/{template}.html", context, status=status)
