"""This package holds the classifier methods, each in a module."""

from modeling.classifiers.methods.registry import (  # noqa: F401  MOVED
    ENSEMBLE,
    MEMBERS,
    METHODS,
    PRESETS,
    SETTINGS,
    TITLES,
    Request,
    checked_settings,
    members_of,
    requests_for,
    settings_of,
)
