"""This package serves the admin's pages for corpora, models, evaluations and identification experiments."""

from modeling.admin import corpora, evaluations, experiments, trained_models  # noqa: F401
