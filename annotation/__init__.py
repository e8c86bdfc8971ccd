"""Studies: their stimuli, seats, subjects, answers and results."""
