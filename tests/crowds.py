"""What the tests of running a study share."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

from django.db import connection
from django.db.models import F

from annotation.models import Subject
from tests.factories import rows
from tests.visitors import Visitor

CHECK = {"question": "Choose Blue.", "options": ["Red", "Blue"], "accept": ["Blue"]}
RETURN = "https://app.prolific.com/submissions/complete?cc="


def at_once(count, act):
    barrier = Barrier(count)

    def run(number):
        barrier.wait()
        try:
            return act(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def statuses(study):
    return {row["subject"]: row["status"] for row in rows(study, "subjects")}


def pass_an_hour():
    Subject.objects.update(active_at=F("active_at") - timedelta(hours=1))


def from_prolific(study, name, **more):
    return Visitor(study, f"?PROLIFIC_PID={name}&STUDY_ID=5tudy&SESSION_ID={name}-session", **more)
