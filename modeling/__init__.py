"""Corpora and models. `text`, `lm` and `markov` are pure: they import without Django."""
