"""This package holds the kinds of task, each in a folder, with `base` for what they share."""
