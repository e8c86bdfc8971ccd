from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from annotation.models import Subject
from annotation.seating import set_excluded, set_paid
from workspace.admin import TeamAdmin
from workspace.phrasing import counted


@admin.register(Subject)
class SubjectAdmin(TeamAdmin):
    team_path = "study__team"
    list_display = [
        "label",
        "study__slug",
        "task",
        "status",
        "progress",
        "completion_code",
        "active_at",
        "paid",
    ]
    list_display_links = None
    fields = ["label", "study", "consented_at", "finished_at", "excluded_at", "paid_at"]
    list_filter = ["study__slug", "seat__task", ("paid_at", admin.EmptyFieldListFilter)]
    list_select_related = ["study", "seat"]
    search_fields = ["label", "code"]
    ordering = ["-study", "seat__number", "turn"]
    actions = ["exclude_subjects", "include_subjects", "mark_paid", "mark_unpaid"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Subject]:
        return super().get_queryset(request).with_status()  # type: ignore[attr-defined]

    @admin.display
    def task(self, subject: Subject) -> str:
        return subject.seat.task

    @admin.display(ordering="status")
    def status(self, subject: Any) -> str:
        return subject.status

    @admin.display(ordering="answered")
    def progress(self, subject: Subject) -> str:
        return f"{subject.answered} of {subject.seat.length}"

    @admin.display
    def completion_code(self, subject: Subject) -> str | None:
        return subject.code if subject.finished_at else None

    @admin.display(boolean=True)
    def paid(self, subject: Subject) -> bool:
        return subject.paid_at is not None

    @admin.action(description="Exclude, and offer their seats again", permissions=["mark"])
    def exclude_subjects(self, request: HttpRequest, subjects: QuerySet[Subject]) -> None:
        self.message_user(request, f"Excluded {counted(set_excluded(subjects, True), 'subject')}.")

    @admin.action(description="Include again", permissions=["mark"])
    def include_subjects(self, request: HttpRequest, subjects: QuerySet[Subject]) -> None:
        self.message_user(request, f"Included {counted(set_excluded(subjects, False), 'subject')} again.")

    @admin.action(description="Mark as paid", permissions=["mark"])
    def mark_paid(self, request: HttpRequest, subjects: QuerySet[Subject]) -> None:
        self.message_user(request, f"Marked {counted(set_paid(subjects, True), 'subject')} as paid.")

    @admin.action(description="Mark as not paid", permissions=["mark"])
    def mark_unpaid(self, request: HttpRequest, subjects: QuerySet[Subject]) -> None:
        self.message_user(request, f"Marked {counted(set_paid(subjects, False), 'subject')} as not paid.")

    def has_mark_permission(self, request: HttpRequest) -> bool:
        return super().has_change_permission(request)

    # A subject's row changes through the actions alone.
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Subject | None = None) -> bool:
        return obj is None and super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Subject | None = None) -> bool:
        return False
