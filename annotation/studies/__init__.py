"""What a researcher does to a stored study: drafting, building, opening, amending and closing it."""
