"""This package runs a method, with its parts, their checkpoints and their cost, and the saved classifier."""
