"""Reading users' files and writing tables. Pure: no Django."""
