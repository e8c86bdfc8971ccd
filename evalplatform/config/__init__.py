"""This package builds the settings for the home folder, the public address, file storage and logs."""
