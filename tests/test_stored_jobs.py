"""A job that a released version has queued still finds its handler, and the handler takes its arguments."""

from inspect import signature

import pytest

from worker.registry import handler_for

# Every kind of job that a release could queue, with each set of arguments that it stored. Only add to this.
RELEASED_JOBS = [
    ("annotation.draw", {"study_id": 1}),
    ("annotation.build", {"study_id": 1}),
    ("annotation.replace", {"study_id": 1, "item": 2}),
    ("model.prepare", {}),
    ("model.train", {}),
    ("evaluation.run", {}),
    ("identification.plan", {"run_id": 1}),
    ("identification.part", {}),
    ("identification.part", {"epochs": 3}),
    ("identification.label", {}),
]


@pytest.mark.parametrize(("kind", "arguments"), RELEASED_JOBS)
def test_a_released_kind_of_job_has_a_handler_that_takes_its_arguments(kind, arguments):
    attempt = object()
    assert signature(handler_for(kind)).bind(attempt, **arguments).args[0] is attempt
