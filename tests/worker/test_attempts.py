from datetime import timedelta

import pytest
from django.utils import timezone

from tests.worker.watching import probe, results, state
from worker import attempts
from worker.attempts import ClaimLost, claim
from worker.execution import execute
from worker.models import Job, Worker
from worker.presence import missing_worker
from worker.queueing import cancel, retry
from worker.sweeper import sweep
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db


def go_silent(job):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(minutes=5))


def test_a_job_is_claimed_once():
    job = probe()
    assert claim(job.pk).number == 1
    assert claim(job.pk) is None


def test_an_attempt_that_wakes_after_its_job_moved_on_can_write_nothing():
    job = probe()
    frozen = claim(job.pk)
    go_silent(job)
    sweep()
    second = claim(job.pk)
    execute(frozen)
    frozen.fail("late")
    frozen.log("late")
    with pytest.raises(ClaimLost):
        frozen.report("late")
    assert (state(job), results(), "late" in job.log) == ("running", [], False)
    execute(second)
    assert (state(job), results()) == ("done", [f"result-{job.pk}-2"])


def test_the_sweeper_leaves_a_beating_job_and_gives_up_on_one_lost_three_times():
    job, states = probe(), []
    for _ in range(3):
        claim(job.pk)
        sweep()
        states.append(state(job))
        go_silent(job)
        sweep()
        states.append(state(job))
    assert states == ["running", "queued", "running", "queued", "running", "failed"]
    assert job.error == "The job's worker stopped answering. That happened 3 times."


def test_a_cancelled_job_publishes_nothing_and_can_be_retried():
    job = probe()
    attempt = claim(job.pk)
    cancel(job)
    execute(attempt)
    assert (state(job), results()) == ("cancelled", [])
    retry(job)
    execute(claim(job.pk))
    assert state(job) == "done"
    for act in (cancel, retry):
        with pytest.raises(InputError):
            act(job)


def test_time_left_follows_the_pace(monkeypatch):
    job = probe()
    attempt = claim(job.pk)
    monkeypatch.setattr(attempts, "monotonic", iter([100, 1100]).__next__)
    attempt.report("Sampling", 0, 40)
    attempt.report("Sampling", 10, 40)
    job.refresh_from_db()
    assert (job.percent, job.activity) == (25, "Sampling")
    assert job.time_left.total_seconds() == pytest.approx(3000, abs=30)


def test_a_waiting_job_says_how_to_start_the_worker_that_it_lacks(settings):
    job = probe(queue="gpu")
    Worker.objects.create(name="other queue", queue="cpu", seen_at=timezone.now())
    Worker.objects.create(name="long gone", queue="gpu", seen_at=timezone.now() - timedelta(hours=1))
    assert missing_worker(job) == "No worker is alive for the gpu queue. Start one with: evalplatform serve"
    settings.REDIS_URL = "redis://127.0.0.1"
    assert missing_worker(job).endswith("evalplatform worker --queues gpu")
    Worker.objects.create(name="alive", queue="gpu", seen_at=timezone.now())
    assert missing_worker(job) == ""


def test_the_admin_shows_a_job_and_cancels_and_retries_it(admin_client):
    job = probe()
    attempt = claim(job.pk)
    attempt.log("<b>a line</b>")
    attempt.report("Sampling", 1, 4)
    Job.objects.update(expected_end=timezone.now() + timedelta(minutes=10))
    url = f"/admin/worker/job/{job.pk}"
    page = admin_client.get(f"{url}/change/").text
    assert all(part in page for part in ("Sampling: 25%, about 0:", "&lt;b&gt;a line", "Cancel the job"))
    assert "Retry the job" in admin_client.post(f"{url}/cancel/", follow=True).text
    assert "No worker is alive" in admin_client.post(f"{url}/retry/", follow=True).text
    assert "A probe" in admin_client.get("/admin/worker/job/").text


def test_a_database_without_room_is_told_as_a_full_disk():
    job = probe(does="fill")
    execute(claim(job.pk))
    assert Job.objects.get().error.startswith("The disk is full.")
