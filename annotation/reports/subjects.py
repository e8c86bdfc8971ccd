"""Tables of who took part, and how. Only the payment list has outside ids."""

from datetime import datetime
from typing import Any

from annotation.models import CheckAnswer, Person, Study, Subject
from annotation.spec.platforms import INVITED
from annotation.subjects.outcomes import exit_of, outcome_of
from annotation.subjects.quality_flags import conduct_of
from workspace.core.phrasing import counted, rounded
from workspace.tables.table import Table, Value, columns


def time_of(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def subjects_in(study: Study) -> list[Any]:
    """Each with its `status`."""
    subjects = Subject.objects.filter(study=study).with_status()
    return list(subjects.select_related("seat").order_by("seat__number", "turn"))


def with_conduct(study: Study, subjects: list[Any], *, to_pay: bool = False) -> list[Any]:
    """Gives each its `flags`, `failed` checks, `seconds` per trial, and `minutes` from consent to the end.

    The answers of those who withdrew are read only `to_pay` them.
    """
    quality = study.spec.quality
    found = conduct_of(study.subjects.all() if to_pay else study.subjects.filter(withdrawn_at=None))
    for one in subjects:
        own = found[one.pk]
        one.flags, one.failed, one.seconds = (
            quality.flags(own),
            quality.failed(own.checks),
            own.seconds_per_trial,
        )
        timed = one.finished_at and not study.simulated
        one.minutes = (one.finished_at - one.consented_at).total_seconds() / 60 if timed else None
    return subjects


def tenths(number: float | None) -> float | None:
    return None if number is None else rounded(number, 1)


def subjects_of(subjects: list[Any]) -> Table:
    """They have been through `with_conduct`, or else their flags are left empty."""
    rows: list[list[Value]] = [
        [
            *(
                s.label,
                s.status,
                s.seat.task,
                s.seat.number,
                0 if s.withdrawn_at else s.answered,
                s.seat.length,
            ),
            s.personal_code,
            *map(
                time_of,
                (s.consented_at, s.finished_at, s.excluded_at, s.paid_at, s.withdrawn_at, s.erased_at),
            ),
            *(s.consent_version, " ".join(getattr(s, "flags", ())), getattr(s, "failed", None)),
            *(tenths(getattr(s, "seconds", None)), tenths(getattr(s, "minutes", None)), s.exclusion),
        ]
        for s in subjects
    ]
    header = columns(
        *("subject", "status", "task", "seat", "answered", "trials", "code"),
        *("consented_at", "finished_at", "excluded_at", "paid_at", "withdrawn_at", "erased_at"),
        *("consent_version", "flags", "failed_checks", "seconds_per_trial", "minutes", "reason"),
    )
    return Table("Subjects", header, rows, [f"{counted(len(rows), 'subject')} consented."])


def subjects_table(study: Study) -> Table:
    return subjects_of(with_conduct(study, subjects_in(study)))


def withdrawn_note(subjects: list[Any]) -> list[str]:
    gone = sum(bool(subject.withdrawn_at) for subject in subjects)
    return [f"The answers of {counted(gone, 'subject')} who withdrew are left out."] if gone else []


def checks_of(study: Study, subjects: list[Any]) -> Table:
    quality, answers = study.spec.quality, CheckAnswer.objects.filter(subject__study=study)
    given = {
        (pk, number): answer for pk, number, answer in answers.values_list("subject", "number", "answer")
    }
    rows: list[list[Value]] = [
        [s.label, s.status, number, check.question, answer, "yes" if quality.passes(number, answer) else "no"]
        for s in subjects
        for number, check in enumerate(quality.checks[: 0 if s.withdrawn_at else s.checked], 1)
        if (answer := given.get((s.pk, number)))
    ]
    header = columns("subject", "status", "check", "question", "answer", "passed")
    return Table("Attention checks", header, rows, withdrawn_note(subjects))


def checks_table(study: Study) -> Table:
    return checks_of(study, subjects_in(study))


def screening_table(study: Study) -> Table:
    subjects, questions = subjects_in(study), study.spec.recruiting.screening
    people: list[tuple[Person, str]] = [(s, s.status) for s in subjects if not s.withdrawn_at]
    people += [(person, person.reason) for person in study.screened_out.all()]
    rows: list[list[Value]] = [
        [str(person), status, one.question, answer]
        for person, status in people
        for one, answer in zip(questions, person.screening, strict=False)
    ]
    notes = ["Those who were screened out have the status ineligible or quota.", *withdrawn_note(subjects)]
    return Table("Screening", columns("subject", "status", "question", "answer"), rows, notes)


def consents_table(study: Study) -> Table:
    rows: list[list[Value]] = [[consent.version, consent.text] for consent in study.consents.all()]
    return Table("Consent texts", columns("version", "text"), rows)


def changes_table(study: Study) -> Table:
    rows: list[list[Value]] = [
        [time_of(c.at), c.by, c.seated, c.action, c.target, c.before, c.after, c.reason]
        for c in study.changes.all()
    ]
    header = columns("at", "by", "subjects_by_then", "action", "target", "before", "after", "reason")
    return Table("Changes since opening", header, rows)


def _earlier_in_the_same_browser(people: list[Person]) -> dict[Person, str]:
    """Give the label of whoever used each person's browser first: a lab's computer, or a second go."""
    first: dict[str, Person] = {}
    for person in sorted(people, key=lambda person: person.consented_at):
        first.setdefault(person.browser, person)
    return {one: str(other) for one in people if (other := first[one.browser]) is not one}


def payments_table(study: Study) -> Table:
    recruiting = study.spec.recruiting
    subjects, screened_out = with_conduct(study, subjects_in(study), to_pay=True), study.screened_out.all()
    earlier = _earlier_in_the_same_browser([*subjects, *screened_out])

    def row(person: Person, *facts: Value) -> list[Value]:
        who = (person.outside_id.removeprefix(INVITED), person.platform, person.submission, str(person))
        return [
            *who,
            str(outcome_of(person) or "unfinished"),
            exit_of(recruiting, person).code,
            *facts,
            time_of(person.paid_at),
            earlier.get(person),
        ]

    rows = [
        row(
            s,
            *(s.status, s.answered, s.seat.length, " ".join(s.flags), s.failed, tenths(s.minutes)),
            s.reward,
        )
        for s in subjects
    ]
    rows += [row(person, person.reason, *[None] * 6) for person in screened_out]
    header = columns(
        *(
            "outside_id",
            "platform",
            "submission",
            "subject",
            "outcome",
            "code",
            "status",
            "answered",
            "trials",
        ),
        *("flags", "failed_checks", "minutes", "reward", "paid_at", "same_browser_as"),
    )
    return Table("Payment list", header, rows, ["This list identifies people. Keep it apart from the data."])
