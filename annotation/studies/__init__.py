"""This package lets a researcher draft, build, open, amend and close a stored study."""
