"""This package holds the classifier methods, each in a module."""
