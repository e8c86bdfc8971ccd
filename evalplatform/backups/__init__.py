"""An installation in one file, which any later release restores on either database."""
