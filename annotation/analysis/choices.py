"""This module lists the choices for the options of results, so a command can import them without numpy."""

OPTIONAL_STATUSES = ["extra", "unfinished"]  # statuses that may be included on request
PLOT_NAMES = ("shares", "scores", "pairs")
REPORT_FORMAT_NAMES = ("markdown", "json")  # which hold several tables at once
