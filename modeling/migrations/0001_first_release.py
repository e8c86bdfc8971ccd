import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("worker", "0001_first_release"),
        ("workspace", "0001_first_release"),
    ]

    operations = [
        migrations.CreateModel(
            name="Corpus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "name",
                    models.SlugField(help_text="Letters, digits, hyphens and underscores.", unique=True),
                ),
                (
                    "credit",
                    models.TextField(
                        blank=True, help_text="Where the text comes from. Printed with the stimuli."
                    ),
                ),
                ("file", models.FileField(editable=False, max_length=200, upload_to="")),
                ("checksum", models.CharField(editable=False, max_length=64)),
                ("documents", models.PositiveBigIntegerField(editable=False)),
                ("words", models.PositiveBigIntegerField(editable=False)),
                (
                    "team",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspace.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "corpora",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("kind", models.CharField(max_length=20)),
                ("request", models.JSONField()),
                ("storage", models.CharField(max_length=100)),
                ("result", models.JSONField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="worker.job"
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
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("slug", models.SlugField(unique=True)),
                ("checksum", models.CharField(db_index=True, max_length=64)),
                ("source", models.TextField()),
                ("layout", models.CharField(max_length=20)),
                ("evaluation", models.CharField(max_length=10)),
                ("folds", models.PositiveSmallIntegerField()),
                ("protocol_data", models.JSONField()),
                ("classes", models.JSONField()),
                ("warnings", models.JSONField()),
                (
                    "team",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspace.team",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=30)),
                ("number", models.PositiveIntegerField()),
                ("request", models.JSONField()),
                ("settings", models.JSONField(null=True)),
                ("pace", models.JSONField(null=True)),
                ("provenance", models.JSONField(default=dict)),
                ("folds", models.JSONField(default=list)),
                ("started", models.BooleanField(default=False)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="modeling.experiment",
                    ),
                ),
                ("members", models.ManyToManyField(related_name="ensembles", to="modeling.run")),
                (
                    "planning",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="worker.job",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fold", models.PositiveSmallIntegerField()),
                ("place", models.PositiveSmallIntegerField()),
                ("files", models.JSONField(default=list)),
                ("provenance", models.JSONField(default=dict)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="worker.job"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="modeling.run"
                    ),
                ),
            ],
            options={
                "ordering": ["fold", "place"],
            },
        ),
        migrations.CreateModel(
            name="Labelling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("texts", models.JSONField()),
                ("predictions", models.JSONField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="worker.job"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labellings",
                        to="modeling.run",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Text",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("key", models.TextField()),
                ("label", models.TextField()),
                ("text", models.TextField()),
                ("author", models.TextField()),
                ("prompt", models.TextField()),
                ("proficiency", models.TextField()),
                ("split", models.CharField(max_length=5)),
                ("fold", models.PositiveSmallIntegerField(null=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="texts",
                        to="modeling.experiment",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.SlugField(unique=True)),
                ("kind", models.CharField(max_length=20)),
                ("settings_data", models.JSONField()),
                ("fingerprints", models.JSONField(default=list)),
                ("token_files", models.JSONField(default=list)),
                ("checkpoint", models.JSONField(default=list)),
                ("step", models.PositiveBigIntegerField(default=0)),
                ("stints", models.JSONField(default=list)),
                ("facts", models.JSONField(default=dict)),
                ("files", models.JSONField(default=list)),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="modeling.trainedmodel",
                    ),
                ),
                (
                    "held_out",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="modeling.corpus",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="worker.job"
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
            ],
            options={
                "verbose_name": "model",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("prefix", models.TextField(blank=True)),
                ("tokens", models.PositiveBigIntegerField(null=True)),
                ("measured", models.JSONField(null=True)),
                ("overlap", models.FloatField(null=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="modeling.corpus"
                    ),
                ),
                (
                    "held_out",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="modeling.corpus",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="modeling.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Point",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.PositiveBigIntegerField()),
                ("loss", models.FloatField()),
                ("held_out", models.JSONField(default=list)),
                ("samples", models.JSONField(default=list)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points",
                        to="modeling.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["step"],
            },
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("experiment", "method", "number"), name="one_run_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(
                fields=("run", "fold", "place"), name="one_part_per_fold_and_class"
            ),
        ),
        migrations.AddConstraint(
            model_name="text",
            constraint=models.UniqueConstraint(
                fields=("experiment", "position"), name="one_text_per_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="point",
            constraint=models.UniqueConstraint(fields=("model", "step"), name="one_point_per_step"),
        ),
    ]
