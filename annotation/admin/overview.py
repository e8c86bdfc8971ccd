"""A study's own page, which always shows the next step."""

from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotation.models import Study
from annotation.spec.procedure import procedure
from annotation.studies.drafts import can_delete
from annotation.subjects.links import study_link
from annotation.subjects.seating import Occupancy, at_work, occupancy
from worker.presence import missing_worker
from workspace.admin.base import admin_url
from workspace.admin.edits import Edit, Input, fact
from workspace.core.phrasing import counted

STAGES = ["Define", "Build", "Check", "Collect", "Results"]


@dataclass(frozen=True)
class Step:
    stage: str
    text: str
    label: str = ""
    url: str = ""
    is_post: bool = False


def next_step(study: Study, seats: list[Occupancy]) -> Step:
    results = ("Read the results", admin_url(study, "results"))
    if study.active_job:
        return Step("Build", "Wait for the job. You can leave this page meanwhile.")
    if not study.is_built:
        if study.job and study.job.error:
            return Step(
                "Build",
                "The build failed. Mend its cause, or retry it.",
                "Edit the study",
                admin_url(study, "define"),
            )
        return Step(
            "Build",
            "Draw the items, and have each system complete them.",
            "Build the stimuli",
            admin_url(study, "build"),
            True,
        )
    if study.is_draft:
        return Step(
            "Check",
            "Read the design check and try the tasks. The study opens from there.",
            "Check the design",
            admin_url(study, "check"),
        )
    if study.status == Study.Status.CLOSED:
        return Step("Results", "The study is closed. Read and export its tables.", *results)
    if all(row.counted == row.seats for row in seats):
        if working := at_work(study):
            return Step(
                "Collect",
                f"The seats are filled. Wait for {counted(working, 'subject')} still at work.",
                *results,
            )
        return Step(
            "Collect",
            "Every seat has a finished subject.",
            "Close the study",
            admin_url(study, "close"),
            True,
        )
    if study.status == Study.Status.PAUSED:
        return Step(
            "Collect",
            "Newcomers are turned away. Those who are seated can finish.",
            "Resume",
            admin_url(study, "open"),
            True,
        )
    return Step("Collect", "Send the link to your subjects, and watch the seats fill.", *results)


def unfinished_job(study: Study) -> dict[str, object]:
    """The context of worker/progress.html, if a draft's latest job needs showing."""
    job = study.job
    if job and study.is_draft and job.state != job.State.DONE:
        return {"job": job, "missing_worker": missing_worker(job)}
    return {}


def state_of(study: Study) -> list[Input]:
    """Return what a button to open relies on, so that it undoes no closing and freezes no unseen edit."""
    return [
        fact("The study's status", study.status, study.status),
        fact("The design", study.is_draft and study.spec_data),
    ]


def link_to(request: HttpRequest, study: Study) -> str:
    return study_link(study, f"{request.scheme}://{request.get_host()}")


def overview(request: HttpRequest, study: Study) -> HttpResponse:
    seats = [] if study.is_draft else occupancy(study)
    context = {
        "title": str(study),
        "study": study,
        "spec": study.spec,
        "procedure": procedure(study.spec),
        "items": study.items.count(),
        "stages": STAGES,
        "step": next_step(study, seats),
        "seats": seats,
        "state": Edit(state_of(study)).shown,
        "link": link_to(request, study),
        "is_local": not settings.PUBLIC_URL,
        **unfinished_job(study),
        "can_delete": can_delete(study),
    }
    return TemplateResponse(request, "admin/annotation/overview.html", context)
