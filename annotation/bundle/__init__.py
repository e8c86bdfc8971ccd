"""A study in one file, to publish, verify and repeat. Pure. docs/bundles.md gives the format."""
