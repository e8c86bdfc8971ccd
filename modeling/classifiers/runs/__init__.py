"""Running a method: its parts, their checkpoints and their cost, and the classifier that is saved."""
