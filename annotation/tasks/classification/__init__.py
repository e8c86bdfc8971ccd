"""Say of one text whether a machine wrote it."""
