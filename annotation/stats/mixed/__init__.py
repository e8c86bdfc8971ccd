"""The crossed mixed model that every comparison comes from. docs/statistics.md describes it."""
