"""This module restores a backup into an empty installation: all of it, or nothing."""

from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DatabaseError, connection
from django.db.transaction import atomic

from evalplatform.backups.archive import Manifest, damaged_error, open_verified, table_member, too_new_error
from evalplatform.backups.files import unpacking
from evalplatform.backups.history import UnknownMigration, create_tables
from evalplatform.backups.rows import load_table
from evalplatform.config.home import SECRET_FILE, write_secret
from evalplatform.maintenance.accounts import password_file
from evalplatform.maintenance.schema import migrate, schema_locked
from worker.attempts import Attempt
from worker.models import Job, Worker
from workspace.core.errors import InputError, first_line
from workspace.core.phrasing import counted
from workspace.models import Team
from workspace.teams.access import DEFAULT

# These have rows in an installation that nobody has used.
BOOKKEEPING = {"auth_permission", "django_content_type", "django_migrations", Worker._meta.db_table}


def restore(path: Path) -> tuple[Manifest, list[str]]:
    """Restore a backup, and return its manifest and the remarks that the user should read."""
    with schema_locked():
        if any(map(_holds_data, _installation_tables())):
            raise InputError(
                "This installation has accounts or data, and a restore never overwrites them. "
                "Name a new EVALPLATFORM_HOME, or an empty database in DATABASE_URL."
            )
        with open_verified(path) as (archive, manifest):
            try:
                # Both databases can roll back changes to tables. Rows come in any order, to be checked last.
                with unpacking(archive, manifest.files), connection.constraint_checks_disabled(), atomic():
                    altered_rows = _load(archive, manifest)
                    _keep_secrets(manifest)
            except UnknownMigration as error:
                raise too_new_error(path, manifest.release) from error
            except (LookupError, TypeError, ValueError, ValidationError) as error:
                raise damaged_error(path) from error
            except (DatabaseError, OSError) as error:
                raise InputError(
                    f"Can't restore {path}, so nothing was changed: {first_line(error)}"
                ) from error
        migrate()
        return manifest, _remarks(manifest, altered_rows, _requeue_jobs())


def _installation_tables() -> list[str]:
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [table for table in connection.introspection.table_names() if table.startswith(prefixes)]


def _holds_data(table: str) -> bool:
    if table == Team._meta.db_table:
        return Team.objects.exclude(slug=DEFAULT).exists()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
        return table not in BOOKKEEPING and bool(cursor.fetchone())


def _load(archive: ZipFile, manifest: Manifest) -> int:
    """Replace the tables with the backup's, and return in how many rows a NUL was replaced."""
    with connection.schema_editor() as editor:
        for table in _installation_tables():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    tables, altered_rows = create_tables(manifest.migrations), 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # a migration that adds a foreign key leaves it immediate
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, model in sorted(tables.items()):
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")  # what a migration has put in
            with archive.open(table_member(table)) as lines:
                altered_rows += load_table(model, manifest.tables[table].columns, lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
        connection.check_constraints()
        if connection.vendor == "postgresql":  # or it would plan queries for empty tables
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
    return altered_rows


def _keep_secrets(manifest: Manifest) -> None:
    write_secret(settings.HOME / SECRET_FILE, manifest.secret_key)
    if manifest.first_password:
        write_secret(password_file(), manifest.first_password)


def _requeue_jobs() -> int:
    """Queue the jobs that were running in the old installation, and return how many there were.

    They go on from their checkpoints, and the interruption doesn't count as a failed attempt.
    """
    Worker.objects.all().delete()
    running = list(Job.objects.filter(state=Job.State.RUNNING).values_list("pk", "attempt"))
    for job_id, number in running:
        Attempt(job_id, number).hand_back()
    return len(running)


def _remarks(manifest: Manifest, altered_rows: int, requeued: int) -> list[str]:
    remarks = []
    if requeued:
        remarks.append(f"Queued {counted(requeued, 'job')} again that had been running.")
    if altered_rows:
        remarks.append(f"PostgreSQL can't store NUL, so it became U+FFFD in {counted(altered_rows, 'row')}.")
    if settings.SECRET_IS_GIVEN and manifest.secret_key != settings.SECRET_KEY:
        remarks.append(
            "EVALPLATFORM_SECRET_KEY is not the backup's, so researchers must log in again. "
            f"The backup's is in {settings.HOME / SECRET_FILE}."
        )
    return remarks
