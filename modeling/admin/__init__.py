"""The admin's pages for corpora, models, evaluations and identification experiments."""

from modeling.admin import corpora, evaluations, experiments, trained_models

__all__ = ["corpora", "evaluations", "experiments", "trained_models"]
