"""This package runs a method in shards, which are processes that share at most a folder.

The docs on clusters give the format.
"""
