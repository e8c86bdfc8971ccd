"""This package holds the kinds of task, each in a folder, with `base` for what they share."""

from annotation.tasks.registry import TASK_KINDS  # noqa: F401  MOVED
