"""The admin's pages for corpora and identification experiments."""

from modeling.admin import corpora, experiments

__all__ = ["corpora", "experiments"]
