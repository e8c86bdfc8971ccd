"""Power analysis: which differences between systems a study can detect, and what that will cost."""
