"""Choose the better of two systems' texts."""
