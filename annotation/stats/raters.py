"""Whom the results speak of."""

RANDOM, FIXED = "random", "fixed"
RATERS = {RANDOM: "raters in general", FIXED: "these raters, on other such items"}
