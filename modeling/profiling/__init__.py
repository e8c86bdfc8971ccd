"""This package computes linguistic profiles of texts, by the definitions of Profiling-UD."""
