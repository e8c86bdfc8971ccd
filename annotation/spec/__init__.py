"""This package describes the spec, which is everything that defines a study, and what follows from it.

It needs no Django.
"""
