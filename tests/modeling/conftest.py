import pytest

from modeling.classifiers.runs import cost


@pytest.fixture
def tuning(tiny_model, monkeypatch):
    """Settings with which the tiny model tells the made-up classes apart. Its pace is timed only briefly."""
    monkeypatch.setattr(cost, "TRIAL_SECONDS", 0.01)
    return {
        "model": str(tiny_model),
        "epochs": 2,
        "learning_rate": 2e-3,
        "precision": "fp32",
        "dropout": True,
    }
