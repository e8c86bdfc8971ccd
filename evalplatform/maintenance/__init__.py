"""This package looks after an installation: its tables, its first account, its health and the demo."""
