"""This package holds the Markov chain over words, which is the GePpeTto paper's baseline."""
