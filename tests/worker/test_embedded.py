import os

import pytest

from tests.services import eventually
from tests.worker.watching import is_gone, probe, results, state, waiting_process
from worker.embedded import embedded_runner
from worker.models import Worker
from worker.queueing import cancel
from worker.waiting import wait_for, wait_for_all
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_command_runs_its_own_job_and_no_other():
    other, job = probe(), probe()
    wait_for(job)
    assert (state(job), state(other), results()) == ("done", "queued", [f"result-{job.pk}-1"])
    assert job.log == "Attempt 1\ncittà None\n"


def test_a_job_that_is_done_gets_to_tidy_up():
    wait_for(job := probe("tidy"))
    assert (state(job), job.log.splitlines()[-1]) == ("done", "tidied")


@pytest.mark.parametrize(
    ("does", "error", "attempts", "traceback"),
    [
        ("refuse", "^The corpus is too small.$", 1, False),
        ("crash", "^ZeroDivisionError: a bug$", 1, True),
        ("die", "may be out of memory. That happened 3 times", 3, False),
    ],
)
def test_a_job_that_goes_wrong_ends_with_its_error(does, error, attempts, traceback):
    job = probe(does)
    with pytest.raises(InputError, match=error):
        wait_for(job)
    assert (state(job), job.attempt, "Traceback" in job.log) == ("failed", attempts, traceback)


def test_cancelling_ends_the_process_and_frees_the_runner(tmp_path):
    job, following = probe("wait", folder=tmp_path), probe()
    with embedded_runner():
        process = waiting_process(tmp_path)
        cancel(job)
        eventually(lambda: state(following) == "done")
    assert (state(job), is_gone(process)) == ("cancelled", True)


def test_a_runner_that_stops_hands_its_job_back_without_using_up_a_try(tmp_path):
    job = probe("wait", folder=tmp_path)
    with embedded_runner():
        process = waiting_process(tmp_path)
        eventually(lambda: Worker.objects.count() == 2)
    assert (state(job), job.losses, is_gone(process), Worker.objects.count()) == ("queued", 0, True, 0)


def test_a_job_gives_way_to_the_server_that_runs_it(tmp_path):
    probe("wait", folder=tmp_path)
    with embedded_runner():
        process = waiting_process(tmp_path)
        assert (process.nice(), os.getsid(process.pid)) == (min(os.nice(0) + 10, 19), os.getsid(0))
        assert os.getpgid(process.pid) != os.getpgid(0)  # so Ctrl-C doesn't reach it


def test_an_interactive_job_does_not_wait_behind_a_long_one(tmp_path):
    long, following = probe("wait", folder=tmp_path), probe()
    with embedded_runner():
        waiting_process(tmp_path)
        short = probe(interactive=True)
        eventually(lambda: state(short) == "done")
        assert (state(long), state(following)) == ("running", "queued")


def test_the_first_failure_among_a_commands_jobs_cancels_the_rest(tmp_path):
    jobs = [probe(), probe("refuse"), probe("wait", folder=tmp_path)]
    with pytest.raises(InputError, match=r"^A probe: The corpus is too small\.$"):
        wait_for_all(jobs)
    assert list(map(state, jobs)) == ["done", "failed", "cancelled"]
