"""Choose a text's class, where the true one is known."""
