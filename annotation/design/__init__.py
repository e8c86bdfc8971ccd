"""This package describes a study's design: its factors, the grid of its texts, and their counterbalancing.

It needs no Django.
"""
