"""Small files of judgements from elsewhere, and what their reports count."""

import io

from django.core.management import call_command

from annotation.external.analyse import analyse
from workspace.files.text import TextFile

HEAD = "subject,item,system,answer\n"
PAIRS = "subject,item,system_a,system_b,answer\n"


def read(text, kind="ranking", **options):
    return analyse(TextFile("f.csv", text), kind, **options)


def command(*words):
    call_command("analyse", *map(str, words), stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return printed.getvalue()


def stored(report, criterion=0):
    """Return each system's answers as they were read, in the file's order."""
    judgements, found = report.results[criterion].statistics.judgements, {}
    for system, answer in zip(judgements.system.codes, judgements.answer.codes, strict=True):
        found.setdefault(judgements.system.levels[system], []).append(float(judgements.answer.levels[answer]))
    return found


def trials(report):
    return len(set(report.results[0].statistics.judgements.trial))


def notes(report, criterion=0):
    return " ".join(report.results[criterion].notes)
