from modeling.classifiers.data.experiment import arrange
from modeling.classifiers.data.protocol import Protocol
from modeling.identification.experiments import store_experiment
from modeling.identification.runs import add_run, start_run
from modeling.models import Run
from tests.labelled import labelled_corpus
from worker.attempts import claim
from worker.execution import execute
from worker.models import Job
from workspace.teams.access import default_team


def stored(texts=None, **protocol):
    protocol = protocol or {"folds": 2}
    return store_experiment(default_team(), arrange(labelled_corpus(texts), Protocol(**protocol)))[0]


def work(most=1000):
    """Runs queued jobs in this process, which has torch loaded already."""
    for _ in range(most):
        if job := Job.objects.filter(state="queued").order_by("pk").first():
            execute(claim(job.pk))
            job.refresh_from_db()
            assert job.state == "done", job.error
        else:
            return


def started(experiment, method, folds=(), again=False, **given):
    run = add_run(experiment, method, None, given, folds, again=again)
    start_run(run)
    return run


def finished(*arguments, **options):
    run = started(*arguments, **options)
    work()
    return Run.objects.get(pk=run.pk)
