"""This package stores and reads a study's items, texts and supplied continuations in the database."""
