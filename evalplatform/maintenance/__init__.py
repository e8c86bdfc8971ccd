"""The upkeep of an installation: its tables, its first account, its health and the demo."""
