"""The bundle, which is a study in one zip file that others can verify and repeat. It needs no Django."""
