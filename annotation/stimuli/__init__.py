"""Storing and reading a study's items, texts and supplied continuations in the database."""
