"""This package runs the jobs that evaluate models: perplexities, linguistic profiles and continuations."""
