"""This package reads and writes a bundle: a study in one zip file that others can verify and repeat.

It needs no Django.
"""
