"""This package draws figures with matplotlib, with labels that stay legible in any script."""
