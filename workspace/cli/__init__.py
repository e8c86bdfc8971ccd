"""This package holds the base classes and the shared flags of the management commands."""
