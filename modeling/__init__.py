"""This package holds corpora, trained models, evaluations and identification experiments.

It is internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
