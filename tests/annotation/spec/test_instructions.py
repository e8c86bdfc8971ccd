"""Default instructions never contradict a question of the researcher's own."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.studies.lifecycle import open_study
from tests.factories import draft, opened
from tests.visitors import Visitor

REVERSED = {"kind": "ranking", "subjects": 2, "question": "Most artificial first.", "machine_answer": "first"}


@pytest.mark.django_db
@pytest.mark.parametrize("language", ["en", "it"])
def test_a_reworded_question_gets_instructions_that_ask_for_nothing_else(language):
    page = Visitor(opened(tasks=[REVERSED], language=language)).submit()
    assert (page.says("Most artificial first."), page.says("natural")) == (True, False)


@pytest.mark.django_db(transaction=True)
def test_an_opened_study_keeps_its_instructions_through_the_upgrade():
    running, unopened = opened(tasks=[REVERSED]), draft(slug="later", tasks=[REVERSED])
    MigrationExecutor(connection).migrate([("annotation", "0002_terms_and_platforms")])
    call_command("migrate", verbosity=0)
    open_study(unopened)
    pages = [Visitor(study).submit() for study in (running, unopened)]
    assert [page.says("1 goes to the text that seems the most natural") for page in pages] == [True, False]
