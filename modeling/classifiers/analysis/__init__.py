"""This package makes statistics, tables and figures from the classifiers' scores."""
