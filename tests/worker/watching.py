import psutil

from tests.services import eventually
from worker.models import Queue
from worker.queueing import enqueue
from workspace.models import Team
from workspace.teams.access import default_team


def probe(does="succeed", queue=Queue.CPU, folder=None, **options):
    arguments = {"does": does, "folder": folder and str(folder), **options}
    return enqueue(default_team(), "probe", "A probe", queue, **arguments)


def state(job):
    job.refresh_from_db()
    return job.state


def results():
    return list(Team.objects.filter(slug__startswith="result").values_list("slug", flat=True))


def waiting_process(folder):
    [mark] = eventually(lambda: list(folder.glob("*.pid")))
    mark.unlink()
    return psutil.Process(int(mark.stem))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
