"""This package defines the neural networks behind the methods.

They need torch, so a method imports its own only to run it.
"""
