"""The four reads that every request of a seated subject makes.

They are written in SQL, as the ORM takes several times longer to build them than the database to answer.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model

from annotation.models import Seat, Study, Subject, Trial
from annotation.spec.platforms import Origin

Row = TypeVar("Row", bound=Model)


class _Reader(Generic[Row]):
    """Turns a row into a model, with what `Model.objects.raw` would work out anew for every query."""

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
        """Build a model from the first columns of the row, and remove them from it."""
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


def find_subject(study: Study, token: str, origin: Origin) -> Subject | None:
    """Return the subject of this outside id or, without one, of this browser, with their seat."""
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


def trial_of(subject: Subject, number: int) -> Trial:
    query = f"SELECT {_TRIAL.columns} FROM annotation_trial WHERE seat_id = %s AND number = %s"
    [row] = _rows(query, subject.seat_id, number)
    return _TRIAL.take(row)


def texts_and_source(trial: Trial) -> tuple[list[str], str]:
    """Return the trial's texts in display order, and their item's source."""
    query = f"""
        SELECT stimulus.id, stimulus.text, item.source
        FROM annotation_stimulus stimulus JOIN annotation_item item ON item.id = stimulus.item_id
        WHERE stimulus.id IN ({", ".join(["%s"] * len(trial.stimuli))})
    """
    rows = _rows(query, *trial.stimuli)
    texts = {pk: text for pk, text, _ in rows}
    return [texts[pk] for pk in trial.stimuli], rows[0][2]
