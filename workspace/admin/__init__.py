"""This package holds the base classes, forms and safeguards from which every app builds its admin pages."""
