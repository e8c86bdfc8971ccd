"""This module rebuilds the tables as they were at a backup's migrations, whichever release is running."""

from collections.abc import Iterable

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.db.models import Model

from evalplatform.maintenance.schema import is_foreign
from workspace.core.errors import InputError

Migration = tuple[str, str]  # its app and name
Tables = dict[str, type[Model]]


class UnknownMigration(Exception):
    """A backup has had a migration that this release doesn't know."""

    pass


def applied_state() -> tuple[list[Migration], Tables]:
    """Return the migrations that the database has had, and the models of its tables at that point."""
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
    if not applied:
        raise InputError(
            f"There is nothing to back up. Are EVALPLATFORM_HOME ({settings.HOME}) and DATABASE_URL right?"
        )
    if is_foreign(loader):
        raise InputError("Another release has changed this database. Back it up with that release.")
    return applied, _tables(loader.project_state(applied))


def create_tables(migrations: Iterable[Migration]) -> Tables:
    """Apply exactly these migrations to an empty database, and return the models of its tables."""
    executor, wanted = MigrationExecutor(connection), set(migrations)
    loader = executor.loader
    if wanted - loader.graph.nodes.keys():  # perhaps squashed since
        loader.replace_migrations = False  # type: ignore[attr-defined]
        loader.build_graph()
    if wanted - loader.graph.nodes.keys():
        raise UnknownMigration
    plan = [(loader.graph.nodes[key], False) for key in wanted]  # the executor puts them in order
    return _tables(executor.migrate(list(wanted), plan=plan))


def _tables(state: ProjectState) -> Tables:
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}
