"""This package reads judgements that were collected with other tools, for `analyse`."""
