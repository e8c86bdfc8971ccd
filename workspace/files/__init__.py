"""This package reads users' text files, tables and folders, and writes their outputs. It needs no Django."""
