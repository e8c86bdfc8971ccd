"""The parts of the settings: the home folder, the public address, file storage and logs."""
