"""This module holds the database model of a corpus."""

from django.db import models

from workspace.models import TeamOwned


class Corpus(TeamOwned):
    """A corpus is a set of documents, stored as gzipped JSONL. Its text never changes."""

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
