"""Teams, and what every app shares: the user-facing error, tables, and admin and command bases."""
