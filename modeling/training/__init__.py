"""This package runs the jobs that train models, and keeps their rows and files."""
