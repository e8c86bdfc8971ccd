from django.db import models

from workspace.models import TeamOwned


class Corpus(TeamOwned):
    """Documents in storage, as gzipped JSONL. The text never changes once it is stored."""

    name = models.SlugField(unique=True, help_text="Letters, digits, hyphens and underscores.")
    credit = models.TextField(blank=True, help_text="Where the text comes from. Printed with the stimuli.")
    file = models.FileField(max_length=200, editable=False)
    checksum = models.CharField(max_length=64, editable=False)
    documents = models.PositiveBigIntegerField(editable=False)
    words = models.PositiveBigIntegerField(editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "corpora"

    def __str__(self) -> str:
        return self.name
