"""This package analyses power: which differences between systems a study can detect, and at what cost."""
