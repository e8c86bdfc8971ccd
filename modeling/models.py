from django.db import models

from modeling.classifiers.data.protocol import Protocol, describe
from modeling.classifiers.methods import ENSEMBLE, MEMBERS, METHODS, TITLES
from modeling.classifiers.methods.method import Method
from modeling.lm.settings import KINDS, Settings
from worker.models import Job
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


class TrainedModel(TeamOwned):
    """A neural model or a Markov chain that is trained here. Files are lists of keys in storage."""

    name = models.SlugField(unique=True)
    kind = models.CharField(max_length=20)
    settings_data = models.JSONField()
    base = models.ForeignKey("self", null=True, on_delete=models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")  # the latest
    held_out = models.ForeignKey(Corpus, null=True, on_delete=models.PROTECT, related_name="+")  # all of it
    fingerprints = models.JSONField(default=list)  # of the training text's sentences
    token_files = models.JSONField(default=list)
    checkpoint = models.JSONField(default=list)
    step = models.PositiveBigIntegerField(default=0)  # of the checkpoint
    stints = models.JSONField(default=list)  # from which step it was trained how, and on what
    facts = models.JSONField(default=dict)  # such as its size
    files = models.JSONField(default=list)  # none until it is finished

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
        return f"models/{self.pk}"

    @property
    def lineage(self) -> list["TrainedModel"]:
        return [self, *(self.base.lineage if self.base else [])]


class Source(models.Model):
    """A corpus that a model is trained on."""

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
    """On a model's loss curves. At a checkpoint it also has held-out losses and samples."""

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


class Evaluation(TeamOwned):
    """Perplexities, profiles or continuations: what was asked for, and what came out."""

    kind = models.CharField(max_length=20)
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")
    request = models.JSONField()
    storage = models.CharField(max_length=100)  # where its files wait for the job
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.job.title


class Experiment(TeamOwned):
    """Labelled texts with their folds, which every run shares. It never changes once it is stored."""

    slug = models.SlugField(unique=True)
    checksum = models.CharField(max_length=64, db_index=True)  # of the texts, their folds and the seed
    source = models.TextField()
    layout = models.CharField(max_length=20)
    evaluation = models.CharField(max_length=10)
    folds = models.PositiveSmallIntegerField()
    protocol_data = models.JSONField()
    classes = models.JSONField()
    warnings = models.JSONField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.slug

    @property
    def protocol(self) -> Protocol:
        return Protocol(**self.protocol_data)

    @property
    def described(self) -> str:
        return describe(self.evaluation, self.folds, self.protocol)


class Text(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="texts")
    position = models.PositiveIntegerField()
    key = models.TextField()
    label = models.TextField()
    text = models.TextField()
    author = models.TextField()
    prompt = models.TextField()
    proficiency = models.TextField()
    split = models.CharField(max_length=5)
    fold = models.PositiveSmallIntegerField(null=True)
    copy_set = models.TextField(default="")

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["experiment", "position"], name="one_text_per_position")
        ]

    def __str__(self) -> str:
        return self.key


class Run(models.Model):
    """One method, with one choice of settings, on an experiment. An ensemble has members and no parts."""

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="runs")
    method = models.CharField(max_length=30)
    number = models.PositiveIntegerField()  # among the experiment's runs of this method
    request = models.JSONField()  # the preset, the settings given, and a model folder's checksum
    members = models.ManyToManyField("self", symmetrical=False, related_name="ensembles")
    planning = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    settings = models.JSONField(null=True)  # all of them, once planning has settled them
    pace = models.JSONField(null=True)
    provenance = models.JSONField(default=dict)
    folds = models.JSONField(default=list)  # those last asked for
    started = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["experiment", "method", "number"], name="one_run_per_number")
        ]

    def __str__(self) -> str:
        return TITLES[self.method] + (f" {self.number}" if self.number > 1 else "")

    @property
    def name(self) -> str:
        return self.method + (f"-{self.number}" if self.number > 1 else "")

    @property
    def trained(self) -> list["Run"]:
        """The runs whose parts do this one's work."""
        if self.method != ENSEMBLE:
            return [self]
        return sorted(self.members.all(), key=lambda member: MEMBERS.index(member.method))

    @property
    def settled(self) -> Method:
        return METHODS[self.method](**(self.settings or {}))


class Part(models.Model):
    """One job's model: of one fold, for one class or for all. Fold 0 is the classifier on all the data."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="parts")
    fold = models.PositiveSmallIntegerField()
    place = models.PositiveSmallIntegerField()  # of its class
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")
    files = models.JSONField(default=list)  # keys in storage: a checkpoint's, until the job is done
    provenance = models.JSONField(default=dict)

    class Meta:
        ordering = ["fold", "place"]
        constraints = [
            models.UniqueConstraint(fields=["run", "fold", "place"], name="one_part_per_fold_and_class")
        ]

    def __str__(self) -> str:
        return f"{self.run}, fold {self.fold}, part {self.place + 1}"


class Labelling(models.Model):
    """New texts that were given to a run's classifier."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="labellings")
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="+")
    texts = models.JSONField()  # [id, text] pairs
    predictions = models.JSONField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.job.title
