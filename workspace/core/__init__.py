"""This package holds the small parts that all others use, such as the user's error and English phrasing."""
