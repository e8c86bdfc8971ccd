"""These are the tables of jobs and of the workers that are alive."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from workspace.models import TeamOwned


class Queue(models.TextChoices):
    GPU = "gpu", "gpu"
    CPU = "cpu", "cpu"


class Job(TeamOwned):
    """A job is one piece of background work. Its row holds all its state, and Celery carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    title = models.TextField()
    kind = models.CharField(max_length=100)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    interactive = models.BooleanField(default=False)  # someone is waiting: it doesn't queue behind the others
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # raised by each claim, checked by every later write
    losses = models.PositiveIntegerField(default=0)  # attempts whose process vanished
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    activity = models.TextField(blank=True)
    expected_end = models.DateTimeField(null=True)
    log = models.TextField(blank=True)
    error = models.TextField(blank=True)
    published_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def percent(self) -> int:
        return 100 if self.state == self.State.DONE else 100 * self.done // max(self.total, 1)

    @property
    def time_left(self) -> timedelta | None:
        if self.state != self.State.RUNNING or self.expected_end is None:
            return None
        return timedelta(seconds=max(1, round((self.expected_end - timezone.now()).total_seconds())))


class Worker(models.Model):
    """A row says when a process that takes jobs from a queue was last seen alive."""

    name = models.CharField(max_length=100)
    queue = models.CharField(max_length=10, choices=Queue)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "queue"], name="one_sign_per_worker_and_queue")
        ]

    def __str__(self) -> str:
        return self.name
