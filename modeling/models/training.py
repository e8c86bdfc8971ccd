"""This module holds the database models of a trained model, its sources and its loss curves."""

from django.db import models

from modeling.lm.settings import KINDS, Settings
from modeling.models.corpora import Corpus
from worker.models import Job
from workspace.models import TeamOwned


class TrainedModel(TeamOwned):
    """A trained model is a neural model or a Markov chain. Its file fields are lists of keys in storage."""

    name = models.SlugField(unique=True)
    kind = models.CharField(max_length=20)
    settings_data = models.JSONField()
    base = models.ForeignKey("self", null=True, on_delete=models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")  # the latest
    held_out = models.ForeignKey(Corpus, null=True, on_delete=models.PROTECT, related_name="+")  # pooled
    fingerprints = models.JSONField(default=list)  # of the training text's sentences
    token_files = models.JSONField(default=list)
    checkpoint = models.JSONField(default=list)
    step = models.PositiveBigIntegerField(default=0)  # of the checkpoint
    stints = models.JSONField(default=list)  # each start or resumption: its step, settings and device
    facts = models.JSONField(default=dict)  # such as its size
    files = models.JSONField(default=list)  # empty until training is finished

    class Meta:
        ordering = ["-pk"]
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name

    @property
    def settings(self) -> Settings:
        return KINDS[self.kind](**self.settings_data)

    @property
    def state(self) -> str:
        return Job.State.DONE if self.files else self.job.state

    @property
    def storage(self) -> str:
        """Return the folder in storage that holds all of the model's files."""
        return f"models/{self.pk}"

    @property
    def lineage(self) -> list["TrainedModel"]:
        """Return this model, its base, the base of that, and so on."""
        return [self, *(self.base.lineage if self.base else [])]


class Source(models.Model):
    """A source is one of the corpora that a model is trained on."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="sources")
    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="+")
    prefix = models.TextField(blank=True)
    held_out = models.ForeignKey(Corpus, null=True, on_delete=models.PROTECT, related_name="+")
    tokens = models.PositiveBigIntegerField(null=True)  # to train on
    measured = models.JSONField(null=True)  # the finished model's perplexity on the held-out text
    overlap = models.FloatField(null=True)  # the share of that text which it or its base saw all the same

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.corpus.name


class Point(models.Model):
    """A point is one step on a model's loss curves. A checkpoint's has held-out losses and samples too."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="points")
    step = models.PositiveBigIntegerField()
    loss = models.FloatField()  # the mean since the point before
    held_out = models.JSONField(default=list)  # by source
    samples = models.JSONField(default=list)  # [prompt, continuation] pairs

    class Meta:
        ordering = ["step"]
        constraints = [models.UniqueConstraint(fields=["model", "step"], name="one_point_per_step")]

    def __str__(self) -> str:
        return f"Step {self.step}"
