"""The choices that the options of results offer, which a command can import without loading numpy."""

OPTIONAL_STATUSES = ["extra", "unfinished"]  # statuses that may be included on request
PLOT_NAMES = ("shares", "scores", "pairs")
REPORT_FORMAT_NAMES = ("markdown", "json")  # which hold several tables at once
