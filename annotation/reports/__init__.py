"""This package reads a stored study, and builds its reports and exported tables."""
