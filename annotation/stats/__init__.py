"""The statistical estimators, which work on arrays of judgements and know nothing of tasks."""
