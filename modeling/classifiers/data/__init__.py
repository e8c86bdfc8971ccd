"""This package reads labelled texts, chooses among them, and deals them into folds."""
