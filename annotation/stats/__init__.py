"""This package provides statistical estimators, which take arrays of judgements and know no tasks."""
