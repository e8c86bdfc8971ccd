"""What a subject is told when an answer can't be stored."""

from contextlib import contextmanager
from io import BytesIO
from urllib.parse import urlencode

import pytest
from django.db import connection

from tests.factories import opened, rows, tasks
from tests.visitors import Visitor

FORM = "application/x-www-form-urlencoded"


@contextmanager
def writes_refused():
    switch = "PRAGMA query_only" if connection.vendor == "sqlite" else "SET default_transaction_read_only"
    connection.cursor().execute(f"{switch} = ON")
    try:
        yield
    finally:
        connection.cursor().execute(f"{switch} = OFF")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("language", "heading"),
    [("en", "Your answer was not saved"), ("it", "La tua risposta non è stata salvata")],
)
def test_a_refused_answer_says_so_and_its_button_sends_it_again(language, heading):
    study = opened(items=1, language=language, tasks=tasks(classification=1))
    visitor = Visitor(study).begin()
    with writes_refused():
        visitor.answer("no").submit()
    assert (visitor.status, visitor.heading, visitor.code) == (503, heading, None)
    assert rows(study, "judgements") == []
    assert visitor.submit().code
    assert [row["answer"] for row in rows(study, "judgements")] == ["no"]


@pytest.mark.django_db
def test_half_a_body_is_no_answer_even_if_another_wsgi_server_passes_it_on():
    study = opened(tasks=tasks(classification=1))
    visitor = Visitor(study).begin()
    body = urlencode(visitor.form | {"answer": "no", "padding": "xx"}).encode()
    statuses = [
        visitor.client.post(visitor.link, body, FORM, **{"wsgi.input": BytesIO(arrived)}).status_code
        for arrived in (body[:-1], body)
    ]
    assert (statuses, len(rows(study, "judgements"))) == ([400, 303], 1)


@pytest.mark.django_db
def test_a_commit_waits_for_the_disk():
    """No kill can show this, as the system keeps what a dead process wrote."""
    query, full = (
        ("PRAGMA synchronous", 2) if connection.vendor == "sqlite" else ("SHOW synchronous_commit", "on")
    )
    with connection.cursor() as cursor:
        cursor.execute(query)
        assert cursor.fetchone() == (full,)
