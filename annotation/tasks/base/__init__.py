"""This package holds the classes that a task kind builds on, and the tables that every kind gets."""
