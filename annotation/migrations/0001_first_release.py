import django.db.models.deletion
from django.db import migrations, models

import annotation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("modeling", "0001_first_release"),
        ("worker", "0001_first_release"),
        ("workspace", "0001_first_release"),
    ]

    operations = [
        migrations.CreateModel(
            name="Arrivals",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("hour", models.DateTimeField(db_index=True)),
                ("count", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.TextField()),
                ("sentence", models.TextField(blank=True)),
                ("source", models.TextField(blank=True)),
                ("truth", models.TextField(blank=True)),
                ("predictions", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="CorpusUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="modeling.corpus"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="modeling.trainedmodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.TextField()),
                ("condition", models.TextField()),
                ("text", models.TextField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stimuli",
                        to="annotation.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("slug", models.SlugField(unique=True)),
                ("spec_data", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("systems", models.JSONField(default=list)),
                ("conditions", models.JSONField(default=list)),
                ("opened_at", models.DateTimeField(null=True)),
                ("secret", models.CharField(default=annotation.models.new_token, max_length=32)),
                ("excluded_items", models.JSONField(default=list)),
                (
                    "corpora",
                    models.ManyToManyField(
                        related_name="+", through="annotation.CorpusUse", to="modeling.corpus"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="worker.job",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspace.team",
                    ),
                ),
                (
                    "trained_models",
                    models.ManyToManyField(
                        related_name="+", through="annotation.ModelUse", to="modeling.trainedmodel"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("task", models.CharField(max_length=30)),
                ("length", models.PositiveIntegerField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScreenedOut",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=64)),
                ("platform", models.CharField(blank=True, max_length=20)),
                ("outside_id", models.TextField(blank=True)),
                ("submission", models.TextField(blank=True)),
                ("consented_at", models.DateTimeField(verbose_name="consented")),
                ("consent_version", models.CharField(blank=True, max_length=20)),
                ("screening", models.JSONField(default=list)),
                ("label", models.CharField(max_length=30)),
                ("reason", models.CharField(max_length=20)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="screened_out",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="modeluse",
            name="study",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="annotation.study"),
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="annotation.study"
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("key", models.CharField(default=annotation.models.new_token, max_length=32, unique=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="corpususe",
            name="study",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="annotation.study"),
        ),
        migrations.CreateModel(
            name="Continuations",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.TextField()),
                ("name", models.TextField()),
                ("rows", models.JSONField(default=list)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="continuations",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.CharField(max_length=20)),
                ("text", models.TextField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("by", models.TextField(blank=True)),
                ("seated", models.PositiveIntegerField()),
                ("action", models.CharField(max_length=30)),
                ("target", models.TextField(blank=True)),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Build",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sentences_used", models.PositiveIntegerField()),
                ("dropped", models.JSONField(default=list)),
                ("provenance", models.JSONField(default=dict)),
                (
                    "study",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="annotation.study"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=64)),
                ("platform", models.CharField(blank=True, max_length=20)),
                ("outside_id", models.TextField(blank=True)),
                ("submission", models.TextField(blank=True)),
                ("consented_at", models.DateTimeField(verbose_name="consented")),
                ("consent_version", models.CharField(blank=True, max_length=20)),
                ("screening", models.JSONField(default=list)),
                ("turn", models.PositiveIntegerField()),
                ("label", models.CharField(max_length=30)),
                ("code", models.CharField(max_length=20, verbose_name="completion code")),
                ("answered", models.PositiveIntegerField(default=0)),
                ("practised", models.PositiveIntegerField(default=0)),
                ("checked", models.PositiveIntegerField(default=0)),
                ("rested", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("active_at", models.DateTimeField(verbose_name="last active")),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("excluded_at", models.DateTimeField(null=True, verbose_name="excluded")),
                ("exclusion", models.TextField(blank=True, verbose_name="reason")),
                ("stopped", models.BooleanField(default=False)),
                ("withdrawn_at", models.DateTimeField(null=True, verbose_name="withdrew")),
                ("erased_at", models.DateTimeField(null=True, verbose_name="erased")),
                ("paid_at", models.DateTimeField(null=True, verbose_name="paid")),
                (
                    "seat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subjects",
                        to="annotation.seat",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subjects",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("trial", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("criterion", models.TextField(default="overall")),
                ("answer", models.TextField()),
                ("response_ms", models.PositiveBigIntegerField(null=True)),
                ("browser_ms", models.PositiveBigIntegerField(null=True)),
                ("answered_at", models.DateTimeField()),
                (
                    "stimulus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.stimulus",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="annotation.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CheckAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("answer", models.TextField()),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checks",
                        to="annotation.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("stimuli", models.JSONField()),
                (
                    "seat",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="annotation.seat",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Generation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.TextField()),
                ("prompt_length", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("redraws", models.JSONField(default=list)),
                ("backoffs", models.PositiveIntegerField(default=0)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="generations",
                        to="annotation.item",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("item", "system", "prompt_length"), name="one_generation_per_prompt"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="stimulus",
            constraint=models.UniqueConstraint(
                fields=("item", "system", "condition"), name="one_stimulus_per_cell"
            ),
        ),
        migrations.AddConstraint(
            model_name="seat",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="one_seat_per_number"),
        ),
        migrations.AddConstraint(
            model_name="screenedout",
            constraint=models.UniqueConstraint(fields=("study", "token"), name="screened_once_per_browser"),
        ),
        migrations.AddConstraint(
            model_name="screenedout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("outside_id", ""), _negated=True),
                fields=("study", "outside_id"),
                name="screened_once_per_outside_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "label"), name="one_item_per_label"),
        ),
        migrations.AddConstraint(
            model_name="invitation",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_invitation_per_name"),
        ),
        migrations.AddConstraint(
            model_name="continuations",
            constraint=models.UniqueConstraint(fields=("study", "system"), name="one_file_per_system"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_text_per_version"),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                fields=("seat", "turn"), name="one_subject_per_turn_in_a_seat"
            ),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(fields=("study", "token"), name="one_subject_per_browser"),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                condition=models.Q(("outside_id", ""), _negated=True),
                fields=("study", "outside_id"),
                name="one_subject_per_outside_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="judgement",
            constraint=models.UniqueConstraint(
                fields=("subject", "trial", "position", "criterion"), name="one_answer_per_trial"
            ),
        ),
        migrations.AddConstraint(
            model_name="checkanswer",
            constraint=models.UniqueConstraint(fields=("subject", "number"), name="one_answer_per_check"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("seat", "number"), name="one_trial_per_number"),
        ),
    ]
