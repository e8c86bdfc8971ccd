"""This package loads, trains, samples and scores causal language models.

All its modules but `settings` and `checksums` need torch or transformers, so the web process never imports
them.
"""
