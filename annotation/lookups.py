"""What every request of a seated subject reads.

These few are written in SQL, as the ORM takes several times longer to build them than the database to answer.
"""

from collections.abc import Sequence

from django.db import connection

from annotation.design.platforms import Origin
from annotation.models import Seat, Study, Subject, Trial

_SUBJECT = """
    SELECT subject.*, seat.number AS seat_number, seat.task AS seat_task, seat.length AS seat_length
    FROM annotation_subject subject JOIN annotation_seat seat ON seat.id = subject.seat_id
    WHERE subject.study_id = %s AND
"""


def study_at(slug: str) -> Study | None:
    return next(iter(Study.objects.raw("SELECT * FROM annotation_study WHERE slug = %s", [slug])), None)


def subject_in(study: Study, token: str, origin: Origin) -> Subject | None:
    """With their seat. It knows them as `seating.known_by` does."""
    if origin.outside_id:  # the second test repeats the partial index's, so that SQLite uses it
        known_by, key = "outside_id = %s AND NOT (outside_id = '')", origin.outside_id
    else:
        known_by, key = "token = %s", token
    for subject in Subject.objects.raw(_SUBJECT + known_by, [study.pk, key]):
        seat = vars(subject)
        subject.seat = Seat.from_db(
            connection.alias,
            ["id", "study_id", "number", "task", "length"],
            [subject.seat_id, study.pk, seat["seat_number"], seat["seat_task"], seat["seat_length"]],
        )
        return subject
    return None


def trial_in(seat_id: int, number: int) -> Trial:
    query = "SELECT * FROM annotation_trial WHERE seat_id = %s AND number = %s"
    for trial in Trial.objects.raw(query, [seat_id, number]):
        return trial
    raise Trial.DoesNotExist


def texts_and_sources(stimuli: Sequence[int]) -> dict[int, tuple[str, str]]:
    query = f"""
        SELECT stimulus.id, stimulus.text, item.source
        FROM annotation_stimulus stimulus JOIN annotation_item item ON item.id = stimulus.item_id
        WHERE stimulus.id IN ({", ".join(["%s"] * len(stimuli))})
    """
    with connection.cursor() as cursor:
        cursor.execute(query, list(stimuli))
        return {pk: (text, source) for pk, text, source in cursor.fetchall()}
