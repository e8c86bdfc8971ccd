"""This module copies one table to JSON Lines and back, in batches. Django's serializers drop microseconds."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import IO, Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, IntegerField, JSONField, Model, TextField

from evalplatform.backups.archive import Dump

BATCH = 500
NUL = "\\u0000"  # as JSON spells it
_encode = json.JSONEncoder(separators=(",", ":"), default=str).encode  # str keeps a time whole


def dump_table(model: type[Model], file: IO[bytes]) -> Dump:
    """Write each row of the model's table to the file as a line of JSON."""
    fields, count = model._meta.local_concrete_fields, 0
    stored = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields))
    rows = stored.iterator(BATCH)
    while batch := list(islice(rows, BATCH)):
        file.write("".join(f"{_encode(row)}\n" for row in batch).encode())
        count += len(batch)
    return Dump(columns=[str(field.column) for field in fields], rows=count)


def load_table(model: type[Model], columns: Sequence[str], lines: Iterable[bytes]) -> int:
    """Insert dumped rows into the model's table, and return in how many a NUL was replaced.

    It uses plain SQL, as the ORM would renew creation times.
    """
    database = connections[DEFAULT_DB_ALIAS]
    by_column = {field.column: field for field in model._meta.local_concrete_fields}
    fields = [by_column[column] for column in columns]
    adapters = [(place, adapt) for place, field in enumerate(fields) if (adapt := _adapter(field, database))]
    quoted = database.ops.quote_name
    insert = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(map(quoted, columns))}) VALUES "
    marks = f"({', '.join(['%s'] * len(columns))})"
    size = min(BATCH, (database.features.max_query_params or 10**9) // len(columns))
    refuses_nul, altered_rows = database.features.prohibits_null_characters_in_text_exception, 0
    decoded = map(bytes.decode, lines)
    while batch := list(islice(decoded, size)):
        values = []
        for line in batch:
            row = json.loads(line)
            if refuses_nul and NUL in line and (clean := _without_nul(row)) != row:
                row, altered_rows = clean, altered_rows + 1
            for place, adapt in adapters:
                row[place] = adapt(row[place])
            values += row
        with database.cursor() as cursor:
            cursor.execute(insert + ", ".join([marks] * len(batch)), values)
    return altered_rows


def _adapter(field: Field, database: Any) -> Callable[[Any], Any] | None:
    """Return the function that turns a JSON value into the column's, or None if they are the same."""
    if isinstance(getattr(field, "target_field", field), IntegerField | TextField):
        return None
    if isinstance(field, JSONField) and not field.null:  # so None is JSON's null, and not SQL's
        return lambda value: field.get_db_prep_value(value, database)
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _without_nul(value: Any) -> Any:
    """Replace every NUL in a JSON value's strings, since SQLite stores it and PostgreSQL doesn't."""
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    if isinstance(value, list):
        return [_without_nul(part) for part in value]
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(part) for key, part in value.items()}
    return value
