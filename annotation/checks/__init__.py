"""The design check, which finds what would block or bias a study before it opens. It needs no Django."""
