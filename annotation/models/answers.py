"""These tables store what subjects answered."""

from django.db import models

from annotation.models.studies import Stimulus
from annotation.models.subjects import Subject
from annotation.spec.task import OVERALL


class CheckAnswer(models.Model):
    """This is the answer to an attention check. Whether it failed is derived."""

    subject = models.ForeignKey(Subject, on_delete=models.CASCADE, related_name="checks", db_index=False)
    number = models.PositiveIntegerField()
    answer = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "number"], name="one_answer_per_check")]

    def __str__(self) -> str:
        return self.answer


class Judgement(models.Model):
    """A judgement is what a subject said of one text.

    A trial's answer is one judgement per text and criterion.
    """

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
