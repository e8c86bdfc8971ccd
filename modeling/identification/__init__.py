"""This package keeps identification experiments in the database.

The methods themselves are in modeling.classifiers.
"""
