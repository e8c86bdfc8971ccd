"""This module holds the database model of an evaluation."""

from django.db import models

from worker.models import Job
from workspace.models import TeamOwned


class Evaluation(TeamOwned):
    """An evaluation holds a request for perplexities, profiles or continuations, and its result."""

    kind = models.CharField(max_length=20)
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")
    request = models.JSONField()
    storage = models.CharField(max_length=100)  # where its files wait for the job
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.job.title
