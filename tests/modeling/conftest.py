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


@pytest.fixture(params=[False, True], ids=["torch", "oneDNN"])
def either_kernel(request, monkeypatch):
    """A processor prefers one of them, and the other would go untested on it."""
    for module in ("kernels", "scoring"):
        monkeypatch.setattr(f"modeling.lm.{module}.PREFERS_ONEDNN", request.param)
