"""Corpora, trained models, evaluations and identification experiments.

Internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
