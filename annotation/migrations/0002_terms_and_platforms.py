"""This migration stores the code and reward with which each person left, and ties an id to its platform."""

from datetime import datetime
from hashlib import sha256
from typing import Any

from django.db import migrations, models

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def code_of(study: Any, person: Any, outcome: str) -> str:
    """Return the code as the first release made it, whenever it was shown."""
    if chosen := study.spec_data.get("recruiting", {}).get("codes", {}).get(outcome):
        return chosen
    if person.platform in ("prolific", "connect"):
        digest = sha256(f"{study.pk}/{study.secret}/{outcome}".encode()).digest()
        return "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in digest[:8])
    return person.code if outcome == "completed" else ""


def reward_at(study: Any, changes: list[Any], moment: datetime) -> float | None:
    """Return the reward that held at that moment, which the log tells. It has no earlier codes."""
    for change in changes:
        if change.at > moment and change.before:  # whoever finished before any was set gets the first
            return float(change.before)
    return study.spec_data.get("recruiting", {}).get("reward")


def store_terms(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("annotation", "Study").objects.all():
        changes = list(study.changes.filter(action="set", target="reward").order_by("pk"))
        for subject in study.subjects.all():
            if subject.finished_at:
                subject.exit_code = code_of(study, subject, "completed")
                subject.reward = reward_at(study, changes, subject.finished_at)
            elif subject.stopped or subject.withdrawn_at:
                subject.exit_code = code_of(
                    study, subject, "failed_checks" if subject.stopped else "withdrawn"
                )
            subject.save(update_fields=["exit_code", "reward"])
        for person in study.screened_out.all():
            person.exit_code = code_of(study, person, "screened_out")
            person.save(update_fields=["exit_code"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_first_release"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="screenedout",
            name="screened_once_per_browser",
        ),
        migrations.RemoveConstraint(
            model_name="screenedout",
            name="screened_once_per_outside_id",
        ),
        migrations.RemoveConstraint(
            model_name="subject",
            name="one_subject_per_browser",
        ),
        migrations.RemoveConstraint(
            model_name="subject",
            name="one_subject_per_outside_id",
        ),
        migrations.AddField(
            model_name="screenedout",
            name="exit_code",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="screenedout",
            name="paid_at",
            field=models.DateTimeField(null=True, verbose_name="paid"),
        ),
        migrations.AddField(
            model_name="subject",
            name="exit_code",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="subject",
            name="reward",
            field=models.FloatField(null=True),
        ),
        migrations.AddConstraint(
            model_name="screenedout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("platform", "")),
                fields=("study", "token"),
                name="screened_once_per_browser",
            ),
        ),
        migrations.AddConstraint(
            model_name="screenedout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("outside_id", ""), _negated=True),
                fields=("study", "outside_id", "platform"),
                name="screened_once_per_outside_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                condition=models.Q(("platform", "")),
                fields=("study", "token"),
                name="one_subject_per_browser",
            ),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                condition=models.Q(("outside_id", ""), _negated=True),
                fields=("study", "outside_id", "platform"),
                name="one_subject_per_outside_id",
            ),
        ),
        migrations.AlterModelOptions(
            name="screenedout",
            options={
                "ordering": ["pk"],
                "verbose_name": "person who was screened out",
                "verbose_name_plural": "people who were screened out",
            },
        ),
        migrations.RunPython(store_terms, migrations.RunPython.noop),
    ]
