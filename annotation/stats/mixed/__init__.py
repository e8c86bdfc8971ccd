"""This package fits the crossed mixed model that every comparison comes from.

docs/reference/statistics.md describes it.
"""
