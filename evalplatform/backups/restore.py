"""Restoring a backup into an empty installation: all of it, or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction

from evalplatform.backups.archive import Manifest, damaged, table_member, too_new, verified
from evalplatform.backups.files import unpacking
from evalplatform.backups.history import UnknownMigration, create_tables
from evalplatform.backups.rows import load_table
from evalplatform.config.home import SECRET_FILE, keep_secret
from evalplatform.maintenance.accounts import password_file
from evalplatform.maintenance.schema import migrate, schema_locked
from worker.attempts import Attempt
from worker.models import Job, Worker
from workspace.core.errors import InputError, gist
from workspace.core.phrasing import counted
from workspace.models import Team
from workspace.teams.access import DEFAULT

# These have rows in an installation that nobody has used.
BOOKKEEPING = {"auth_permission", "django_content_type", "django_migrations", Worker._meta.db_table}


def restore(path: Path) -> tuple[Manifest, list[str]]:
    """Also returns what the user should know."""
    with schema_locked():
        if any(map(_holds_data, _own_tables())):
            raise InputError(
                "This installation has accounts or data, and a restore never overwrites them. "
                "Name a new EVALPLATFORM_HOME, or an empty database in DATABASE_URL."
            )
        with verified(path) as (archive, manifest):
            try:
                with unpacking(archive, manifest.files), _all_or_nothing():
                    mended = _load(archive, manifest)
                    _keep_secrets(manifest)
            except UnknownMigration as error:
                raise too_new(path, manifest.release) from error
            except (LookupError, TypeError, ValueError, ValidationError) as error:
                raise damaged(path) from error
            except (DatabaseError, OSError) as error:
                raise InputError(f"Can't restore {path}, so nothing was changed: {gist(error)}") from error
        migrate()
        return manifest, _remarks(manifest, mended, _requeue_jobs())


def _own_tables() -> list[str]:
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [table for table in connection.introspection.table_names() if table.startswith(prefixes)]


def _holds_data(table: str) -> bool:
    if table == Team._meta.db_table:
        return Team.objects.exclude(slug=DEFAULT).exists()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
        return table not in BOOKKEEPING and bool(cursor.fetchone())


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    """Both databases can roll back changes to tables. Rows may come in any order, and are checked last."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def _load(archive: ZipFile, manifest: Manifest) -> int:
    """Returns how many rows had a NUL replaced."""
    with connection.schema_editor() as editor:
        for table in _own_tables():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    tables, mended = create_tables(manifest.migrations), 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # a migration that adds a foreign key leaves it immediate
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, model in sorted(tables.items()):
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")  # what a migration has put in
            with archive.open(table_member(table)) as lines:
                mended += load_table(model, manifest.tables[table].columns, lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
        connection.check_constraints()
        if connection.vendor == "postgresql":  # or it would plan queries for empty tables
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
    return mended


def _keep_secrets(manifest: Manifest) -> None:
    keep_secret(settings.HOME / SECRET_FILE, manifest.secret_key)
    if manifest.first_password:
        keep_secret(password_file(), manifest.first_password)


def _requeue_jobs() -> int:
    """Their processes belong to the old installation. They go on from their checkpoints, and lose no try."""
    Worker.objects.all().delete()
    running = list(Job.objects.filter(state=Job.State.RUNNING).values_list("pk", "attempt"))
    for job_id, number in running:
        Attempt(job_id, number).hand_back()
    return len(running)


def _remarks(manifest: Manifest, mended: int, requeued: int) -> list[str]:
    remarks = []
    if requeued:
        remarks.append(f"Queued {counted(requeued, 'job')} again that had been running.")
    if mended:
        remarks.append(f"PostgreSQL can't store NUL, so it became U+FFFD in {counted(mended, 'row')}.")
    if settings.SECRET_IS_GIVEN and manifest.secret_key != settings.SECRET_KEY:
        remarks.append(
            "EVALPLATFORM_SECRET_KEY is not the backup's, so researchers must log in again. "
            f"The backup's is in {settings.HOME / SECRET_FILE}."
        )
    return remarks
