"""Flags, read from stored answers, and the rules that act on them."""

from collections import defaultdict
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import CheckAnswer, Judgement, Subject
from annotation.spec.quality import Conduct, Flag, Quality
from annotation.spec.recruiting import Outcome
from annotation.studies.change_log import RULE
from annotation.subjects.answers import record_check
from annotation.subjects.outcomes import store_terms
from annotation.subjects.seating import set_excluded


def conduct_of(subjects: QuerySet[Subject]) -> defaultdict[int, Conduct]:
    """By primary key, in two queries."""
    found: defaultdict[int, Conduct] = defaultdict(Conduct)
    judgements = Judgement.objects.filter(subject__in=subjects).order_by(
        "subject", "trial", "position", "criterion"
    )
    rows = judgements.values_list("subject", "trial", "browser_ms", "response_ms", "answer")
    for (pk, _, browser, server), trial in groupby(rows.iterator(), key=lambda row: row[:4]):
        found[pk].trials.append(tuple(row[4] for row in trial))
        if (milliseconds := server if browser is None else browser) is not None:
            found[pk].milliseconds.append(milliseconds)
    checks = CheckAnswer.objects.filter(subject__in=subjects)
    for pk, number, answer in checks.values_list("subject", "number", "answer"):
        found[pk].checks[number] = answer
    return found


def _broken_rules(subject: Subject, quality: Quality) -> list[Flag]:
    conduct = conduct_of(Subject.objects.filter(pk=subject.pk))[subject.pk]
    return [flag for flag in quality.flags(conduct) if flag in quality.exclude]


@transaction.atomic
def answer_check(subject: Subject, quality: Quality, number: int, answer: str) -> None:
    """Only a new failure applies the rule, so a subject whom the researcher let back in can go on."""
    if not record_check(subject, number, answer) or quality.passes(number, answer):
        return
    own = Subject.objects.filter(pk=subject.pk)
    if "failed_checks" in _broken_rules(subject, quality):
        set_excluded(own, True, "failed_checks", RULE)
        own.update(stopped=True)
        store_terms(subject, Outcome.FAILED_CHECKS)


def apply_rules(subject: Subject, quality: Quality) -> None:
    """In the transaction of the last answer, so that a careless subject never counts, even for a moment."""
    if broken := [flag for flag in _broken_rules(subject, quality) if flag != "failed_checks"]:
        set_excluded(Subject.objects.filter(pk=subject.pk), True, ", ".join(broken), RULE)
