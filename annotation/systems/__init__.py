"""This package holds the kinds of system that complete a study's prompts, each in a module."""
