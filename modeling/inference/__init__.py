"""This package samples from a model and measures it, whether it is a Markov chain or a neural model."""
