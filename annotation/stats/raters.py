"""Raters are treated in one of two ways: as a random sample of people, or as the fixed people of interest."""

RANDOM, FIXED = "random", "fixed"
RATERS = {RANDOM: "raters in general", FIXED: "these raters, on other such items"}
