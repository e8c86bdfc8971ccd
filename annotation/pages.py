"""The pages that a subject sees. The real study and the researcher's preview both use them."""

import time
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.design.spec import StudySpec, TaskSpec
from annotation.tasks.forms import TrialForm, trial_form

LONGEST_MS = 365 * 24 * 3600 * 1000


def now_ms() -> int:
    return time.time_ns() // 10**6


def posted_number(request: HttpRequest, name: str) -> int | None:
    value = request.POST.get(name, "")
    return int(value) if value.isascii() and value.isdigit() and len(value) < 16 else None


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

    def consent(self) -> HttpResponse:
        return self._render("consent")

    def instructions(self) -> HttpResponse:
        return self._render("instructions")

    def form(self, number: int, texts: list[str], source: str = "") -> TrialForm:
        """Bound if the request is a POST, which the caller has matched to this trial."""
        data = self.request.POST if self.request.method == "POST" else None
        assert self.task
        return trial_form(self._kind, texts, self._wording(number), data, self.task, source)

    def trial(self, number: int, form: TrialForm) -> HttpResponse:
        # After a refused answer, the clocks run on.
        shown = posted_number(self.request, "shown") or now_ms()
        browser_ms = posted_number(self.request, "browser_ms") or ""
        return self._render(
            f"tasks/{self._kind}", number=number, form=form, shown=shown, browser_ms=browser_ms
        )

    def done(self, code: str) -> HttpResponse:
        return self._render("done", code=code)

    def notice(self, reason: str, status: int = 200) -> HttpResponse:
        """`reason` is full, paused, closed, draft or cookies."""
        wording = self._wording()
        heading, text, button = (wording.get(f"{reason}_{part}") for part in ("title", "text", "button"))
        return self._render("notice", status, heading=heading, text=text, button=button)

    @property
    def _kind(self) -> str:
        assert self.task
        return self.task.kind

    def _wording(self, number: int | None = None) -> dict[str, str]:
        # Not str.format: a researcher's own braces are text.
        return {
            key: text.replace("{trials}", str(self.trials or "")).replace("{number}", str(number or ""))
            for key, text in self.spec.wording(self.task).items()
        }

    def _render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        context |= {"page": self, "t": self._wording(context.get("number"))}
        return render(self.request, f"subject/{template}.html", context, status=status)
