"""This package holds the table of results and the formats that it is exported in. It needs no Django."""
