"""This package turns a task's statistics into reports, with tables, figures and prose. It needs no Django."""
