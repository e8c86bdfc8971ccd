"""In a ranking task, a subject puts all systems' texts for an item in order."""
