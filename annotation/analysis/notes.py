from annotation.tasks.base.notes import attempting  # noqa: F401  MOVED
