"""Labelled texts: reading them, choosing among them, and dealing them into folds."""
