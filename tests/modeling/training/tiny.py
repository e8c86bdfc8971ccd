"""Models that train in a second or two."""

from modeling.lm.settings import ChainSettings, NetworkSettings
from modeling.training.lifecycle import create_model
from tests import factories
from workspace.teams.access import default_team

TINY = {
    "layers": 1,
    "heads": 2,
    "width": 32,
    "vocabulary": 400,
    "block_size": 48,
    "batch_size": 4,
    "steps": 12,
    "warmup_steps": 2,
    "checkpoint_every": 4,
    "learning_rate": 0.01,
    "precision": "fp32",
    "dropout": True,
    "held_out": 10,
}


def flags(**changes):
    settings = TINY | changes
    dropout = "--dropout" if settings.pop("dropout") else "--no-dropout"
    return [
        dropout,
        *(word for key, value in settings.items() for word in (f"--{key.replace('_', '-')}", value)),
    ]


def started(name="tiny", sources=None, **changes):
    shape = ("layers", "heads", "width", "vocabulary") if "base" in changes else ()
    given = {key: value for key, value in TINY.items() if key not in shape} | changes
    sources = sources or [(factories.corpus(), "")]
    return create_model(default_team(), name, NetworkSettings.settle(None, given), sources)


def run_next(model):
    """Returns the job that was run."""
    model.refresh_from_db()
    job = factories.run_here(model.job)
    model.refresh_from_db()
    return job


def finished(model):
    while not model.files:
        job = run_next(model)
        assert (job.state, job.error) == ("done", "")
    return model


def network(name="tiny", sources=None, **changes):
    return finished(started(name, sources, **changes))


def chain(name="chain", sources=None, **changes):
    settings = ChainSettings(**{"held_out": TINY["held_out"], "language": "it", **changes})
    return finished(create_model(default_team(), name, settings, sources or [(factories.corpus(), "")]))
