"""This package decides who belongs to a team, and what each role may see and change."""
