"""In a label task, a subject chooses a text's class, and the true class is known."""
