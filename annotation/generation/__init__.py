"""This package generates stimuli: it draws sentences from a corpus, and cuts what systems write.

It needs no Django.
"""
