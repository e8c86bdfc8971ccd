"""What every request of a seated subject reads.

These few are written in SQL, as the ORM takes several times longer to build them than the database to answer.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model

from annotation.models import Seat, Study, Subject, Trial
from annotation.spec.platforms import Origin

Row = TypeVar("Row", bound=Model)


class _Reader(Generic[Row]):
    """What `Model.objects.raw` works out anew for every query."""

    def __init__(self, model: type[Row]) -> None:
        fields: Any = model._meta.concrete_fields
        self._model, self._names = model, [field.attname for field in fields]
        self._cols = [field.cached_col for field in fields]
        self.columns = ", ".join(f'{model._meta.db_table}."{field.column}"' for field in fields)

    @cached_property
    def _conversions(self) -> list[tuple[int, Any, Callable[..., Any]]]:
        return [
            (place, col, convert)
            for place, col in enumerate(self._cols)
            for convert in connection.ops.get_db_converters(col) + col.get_db_converters(connection)
        ]

    def take(self, row: list[Any]) -> Row:
        """Takes its columns off the front of the row."""
        values = row[: len(self._names)]
        del row[: len(values)]
        for place, col, convert in self._conversions:
            values[place] = convert(values[place], col, connection)
        return self._model.from_db(DEFAULT_DB_ALIAS, self._names, values)


_STUDY, _SUBJECT, _SEAT, _TRIAL = _Reader(Study), _Reader(Subject), _Reader(Seat), _Reader(Trial)


def _rows(query: str, *values: Any) -> list[list[Any]]:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return [list(row) for row in cursor.fetchall()]


def study_at(slug: str) -> Study | None:
    found = _rows(f"SELECT {_STUDY.columns} FROM annotation_study WHERE slug = %s", slug)
    return _STUDY.take(found[0]) if found else None


def subject_in(study: Study, token: str, origin: Origin) -> Subject | None:
    """With their seat. It knows them as `seating.known_by` does."""
    # Each repeats its partial index's condition, so that SQLite uses the index.
    if origin.outside_id:
        known_by = "outside_id = %s AND platform = %s AND NOT (outside_id = '')"
        values = [origin.outside_id, origin.platform]
    else:
        known_by, values = "token = %s AND platform = ''", [token]
    query = f"""
        SELECT {_SUBJECT.columns}, {_SEAT.columns}
        FROM annotation_subject JOIN annotation_seat ON annotation_seat.id = seat_id
        WHERE annotation_subject.study_id = %s AND {known_by}
    """
    if not (found := _rows(query, study.pk, *values)):
        return None
    subject = _SUBJECT.take(found[0])
    subject.seat, subject.study = _SEAT.take(found[0]), study
    return subject


def trial_in(seat_id: int, number: int) -> Trial:
    query = f"SELECT {_TRIAL.columns} FROM annotation_trial WHERE seat_id = %s AND number = %s"
    if not (found := _rows(query, seat_id, number)):
        raise Trial.DoesNotExist
    return _TRIAL.take(found[0])


def texts_and_sources(stimuli: Sequence[int]) -> dict[int, tuple[str, str]]:
    query = f"""
        SELECT stimulus.id, stimulus.text, item.source
        FROM annotation_stimulus stimulus JOIN annotation_item item ON item.id = stimulus.item_id
        WHERE stimulus.id IN ({", ".join(["%s"] * len(stimuli))})
    """
    return {pk: (text, source) for pk, text, source in _rows(query, *stimuli)}
