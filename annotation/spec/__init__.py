"""The spec, which holds everything that defines a study, and what follows from it. It needs no Django."""
