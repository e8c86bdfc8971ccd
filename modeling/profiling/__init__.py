"""Linguistic profiles, by the definitions of Profiling-UD. Pure."""
