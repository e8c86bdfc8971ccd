"""This package moves a study into and out of an installation, as a TOML file or as a bundle."""
