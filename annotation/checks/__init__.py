"""This package checks a design for what would block or bias a study before it opens. It needs no Django."""
