"""In a pairwise task, a subject chooses the better of two systems' texts."""
