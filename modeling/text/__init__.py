"""This package turns users' files into documents and sentences. It needs neither Django nor torch."""
