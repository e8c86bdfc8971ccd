"""Models that are trained here, with the database."""
