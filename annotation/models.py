import json
import secrets
from functools import lru_cache

from django.db import models
from django.db.models import Case, OuterRef, Q, Subquery, Value, When

from annotation.design.cells import Grid
from annotation.design.platforms import OTHER, PLATFORMS, Origin
from annotation.design.spec import StudySpec
from annotation.design.task_spec import OVERALL
from modeling.models import Corpus, TrainedModel
from worker.models import Job
from workspace.models import TeamOwned


def new_token() -> str:
    return secrets.token_hex(16)


@lru_cache(maxsize=64)
def _spec_from(text: str) -> StudySpec:
    """Every request of a subject needs it. The key is the whole text, so an amended spec is a new one."""
    return StudySpec.model_validate(json.loads(text))


class Study(TeamOwned):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    spec_data = models.JSONField()  # a StudySpec, in which corpora go by their stored names
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    simulated = models.BooleanField(default=False)
    corpora = models.ManyToManyField(Corpus, through="CorpusUse", related_name="+")
    trained_models = models.ManyToManyField(TrainedModel, through="ModelUse", related_name="+")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")  # the latest
    # The stimuli's systems and conditions, in the order of tables. Empty until they are built.
    systems = models.JSONField(default=list)
    conditions = models.JSONField(default=list)
    opened_at = models.DateTimeField(null=True)
    secret = models.CharField(max_length=32, default=new_token)  # the outcomes' codes are made from it
    excluded_items = models.JSONField(default=list)  # labels

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.spec_data["title"] + (" (simulated)" if self.simulated else "")

    @property
    def spec(self) -> StudySpec:
        return _spec_from(json.dumps(self.spec_data))

    @property
    def grid(self) -> Grid:
        return Grid(list(self.items.values_list("label", flat=True)), self.systems, self.conditions)

    @property
    def code_secret(self) -> str:
        return f"{self.pk}/{self.secret}"

    @property
    def is_draft(self) -> bool:
        return self.status == self.Status.DRAFT

    @property
    def is_built(self) -> bool:
        return bool(self.systems)

    @property
    def active_job(self) -> Job | None:
        return self.job if self.job and self.job.is_active else None


class CorpusUse(models.Model):
    """Keeps a corpus from being deleted under a study."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE)
    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.study)


class ModelUse(models.Model):
    """Keeps a trained model from being deleted under a study."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE)
    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.study)


class Build(models.Model):
    """How a study's texts were generated."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE)
    sentences_used = models.PositiveIntegerField()  # the next spare comes after these
    dropped = models.JSONField(default=list)  # DroppedItems
    provenance = models.JSONField(default=dict)  # by system: versions, device and the like

    def __str__(self) -> str:
        return f"Build of {self.study}"


class Continuations(models.Model):
    """What was generated elsewhere for a system of the kind "file"."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="continuations")
    system = models.TextField()
    name = models.TextField()  # of the file
    rows = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "system"], name="one_file_per_system")]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="items")
    label = models.TextField()
    sentence = models.TextField(blank=True)  # from the corpus; empty for ready-made stimuli
    source = models.TextField(blank=True)  # shown above the texts
    truth = models.TextField(blank=True)  # the class, for a label task
    predictions = models.JSONField(default=dict)  # the class that each model gave

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="one_item_per_label")]

    def __str__(self) -> str:
        return self.label


class Generation(models.Model):
    """One system's accepted text for one prompt. Its stimuli are cuts of it."""

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="generations")
    system = models.TextField()
    prompt_length = models.PositiveIntegerField()
    text = models.TextField()
    redraws = models.JSONField(default=list)  # the fault of each rejected draw
    backoffs = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "system", "prompt_length"], name="one_generation_per_prompt"
            )
        ]

    def __str__(self) -> str:
        return self.text


class Stimulus(models.Model):
    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="stimuli")
    system = models.TextField()
    condition = models.TextField()
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "system", "condition"], name="one_stimulus_per_cell")
        ]

    def __str__(self) -> str:
        return self.text


class Seat(models.Model):
    """One subject's whole list of trials. Seats are handed out by number."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()
    task = models.CharField(max_length=30)
    length = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_seat_per_number")]

    def __str__(self) -> str:
        return str(self.number)


class Trial(models.Model):
    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, related_name="trials", db_index=False)
    number = models.PositiveIntegerField()
    stimuli = models.JSONField()  # ids, in display order

    class Meta:
        constraints = [models.UniqueConstraint(fields=["seat", "number"], name="one_trial_per_number")]

    def __str__(self) -> str:
        return str(self.number)


class SubjectStatus(models.TextChoices):
    COUNTED = "counted"
    EXTRA = "extra"
    UNFINISHED = "unfinished"
    EXCLUDED = "excluded"
    WITHDRAWN = "withdrawn"


INCLUDED = Q(excluded_at=None, withdrawn_at=None)


class SubjectQuerySet(models.QuerySet["Subject"]):
    def with_status(self) -> "SubjectQuerySet":
        """Adds `status`. A seat's first finished subject who was not excluded is the one who counts."""
        finishers = Subject.objects.filter(INCLUDED, seat=OuterRef("seat"), finished_at__isnull=False)
        first = Subquery(finishers.order_by("finished_at", "pk").values("pk")[:1])
        return self.annotate(
            status=Case(
                When(withdrawn_at__isnull=False, then=Value(SubjectStatus.WITHDRAWN.value)),
                When(excluded_at__isnull=False, then=Value(SubjectStatus.EXCLUDED.value)),
                When(finished_at=None, then=Value(SubjectStatus.UNFINISHED.value)),
                When(pk=first, then=Value(SubjectStatus.COUNTED.value)),
                default=Value(SubjectStatus.EXTRA.value),
            )
        )


class Person(models.Model):
    """Someone who consented."""

    token = models.CharField(max_length=64)  # the browser's cookie
    platform = models.CharField(max_length=20, blank=True)
    outside_id = models.TextField(blank=True)  # in no export but the payment list
    submission = models.TextField(blank=True)  # the platform's id of this attempt; likewise
    consented_at = models.DateTimeField("consented")
    consent_version = models.CharField(max_length=20, blank=True)  # of a Consent
    screening = models.JSONField(default=list)  # the option chosen for each question

    class Meta:
        abstract = True

    @property
    def origin(self) -> Origin:
        return Origin(self.platform, self.outside_id, self.submission)


class Subject(Person):
    """Someone who took a seat. Finished, included and paid are separate facts."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="subjects")
    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, related_name="subjects")
    turn = models.PositiveIntegerField()  # 1 for the seat's first subject, 2 for who took it over, ...
    label = models.CharField(max_length=30)  # the pseudonym in exports
    code = models.CharField("completion code", max_length=20)
    answered = models.PositiveIntegerField(default=0)
    practised = models.PositiveIntegerField(default=0)  # pages of the practice
    checked = models.PositiveIntegerField(default=0)  # attention checks answered
    rested = models.PositiveIntegerField(default=0)  # trials answered at the last break
    started_at = models.DateTimeField(null=True)  # on leaving the instructions
    active_at = models.DateTimeField("last active")
    finished_at = models.DateTimeField("finished", null=True)
    excluded_at = models.DateTimeField("excluded", null=True)
    exclusion = models.TextField("reason", blank=True)
    stopped = models.BooleanField(default=False)  # by failed checks, for as long as that exclusion stands
    withdrawn_at = models.DateTimeField("withdrew", null=True)
    erased_at = models.DateTimeField("erased", null=True)
    paid_at = models.DateTimeField("paid", null=True)

    objects = SubjectQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["seat", "turn"], name="one_subject_per_turn_in_a_seat"),
            models.UniqueConstraint(fields=["study", "token"], name="one_subject_per_browser"),
            models.UniqueConstraint(
                fields=["study", "outside_id"], condition=~Q(outside_id=""), name="one_subject_per_outside_id"
            ),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def personal_code(self) -> str | None:
        """A finisher's, unless their platform has one code for all."""
        return (
            self.code if self.finished_at and not PLATFORMS.get(self.platform, OTHER).shares_codes else None
        )


class ScreenedOut(Person):
    """Someone whose screening answers got them no seat. They can't try again."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="screened_out")
    label = models.CharField(max_length=30)
    reason = models.CharField(max_length=20)  # ineligible, or quota

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "token"], name="screened_once_per_browser"),
            models.UniqueConstraint(
                fields=["study", "outside_id"],
                condition=~Q(outside_id=""),
                name="screened_once_per_outside_id",
            ),
        ]

    def __str__(self) -> str:
        return self.label


class Consent(models.Model):
    """A text to which someone agreed."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="consents")
    version = models.CharField(max_length=20)  # the start of the text's SHA-256
    text = models.TextField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_text_per_version")]

    def __str__(self) -> str:
        return self.version


class Invitation(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="invitations")
    name = models.TextField()
    key = models.CharField(max_length=32, default=new_token, unique=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_invitation_per_name")]

    def __str__(self) -> str:
        return self.name


class Arrivals(models.Model):
    """How many newcomers one address has sent to one study in one hour."""

    key = models.CharField(max_length=64, unique=True)  # a keyed hash of all three
    hour = models.DateTimeField(db_index=True)
    count = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.count)


class Change(models.Model):
    """One line of an opened study's log."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="changes")
    at = models.DateTimeField(auto_now_add=True)
    by = models.TextField(blank=True)  # an account's name, "rule" or "subject"; empty on the command line
    seated = models.PositiveIntegerField()  # how many subjects the study had by then
    action = models.CharField(max_length=30)
    target = models.TextField(blank=True)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.target}"


class CheckAnswer(models.Model):
    """The answer to an attention check. Whether it failed is derived."""

    subject = models.ForeignKey(Subject, on_delete=models.CASCADE, related_name="checks", db_index=False)
    number = models.PositiveIntegerField()
    answer = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "number"], name="one_answer_per_check")]

    def __str__(self) -> str:
        return self.answer


class Judgement(models.Model):
    """What a subject said of one text. A trial's answer is one judgement per text and criterion."""

    subject = models.ForeignKey(Subject, on_delete=models.CASCADE, related_name="judgements", db_index=False)
    trial = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    stimulus = models.ForeignKey(Stimulus, on_delete=models.RESTRICT, related_name="+")
    criterion = models.TextField(default=OVERALL)
    answer = models.TextField()
    response_ms = models.PositiveBigIntegerField(null=True)  # by the server's clock, network included
    browser_ms = models.PositiveBigIntegerField(null=True)  # by the browser's, if it runs JavaScript
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "trial", "position", "criterion"], name="one_answer_per_trial"
            )
        ]

    def __str__(self) -> str:
        return self.answer
