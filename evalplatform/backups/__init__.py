"""A backup holds an installation in one file that any later release restores on either database."""
