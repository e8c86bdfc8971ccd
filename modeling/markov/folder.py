"""This module recognises the folder of a stored Markov chain, without importing what loads one."""

from pathlib import Path

CHAIN_FILE = "chain.npz"


def is_chain(name: str) -> bool:
    """Return whether a model's name is the path of a folder that holds a Markov chain."""
    return (Path(name) / CHAIN_FILE).is_file()
