"""This package holds the kinds of system that complete a study's prompts, each in a module."""

from annotation.systems.registry import SYSTEM_KINDS  # noqa: F401  MOVED
