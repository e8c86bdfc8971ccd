"""Measuring and trying models, with the database."""
