"""Generating stimuli from a corpus: drawing sentences, and cutting what systems write. It needs no Django."""
