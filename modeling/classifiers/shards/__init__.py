"""A run that is dealt to processes which share at most a folder. docs/cluster.md has the format."""
