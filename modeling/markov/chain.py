"""A Markov chain over whitespace words, with a state of two. It is markovify's, kept in arrays."""

from array import array
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modeling.markov.kneser_ney import Ids, KneserNey, Logs
from modeling.text.continuation import Continuation, Request
from workspace.core.errors import InputError, naming

STATE_SIZE = 2
FILE = "chain.npz"
EDGE = 0  # the id of a sentence's start and end, whose word is empty


class MarkovChain:
    def __init__(self, sentences: Iterable[str], language: str = "en") -> None:
        self.language = language  # by which the sentences were split
        self._ids = {"": EDGE}
        run = array("I", [EDGE, EDGE])
        for sentence in sentences:
            if words := sentence.split():
                run.extend([*(self._ids.setdefault(word, len(self._ids)) for word in words), EDGE, EDGE])
        self._run: NDArray[np.uint32] = np.asarray(run)

    def save(self, folder: Path) -> None:
        words = np.frombuffer("\n".join(self._ids).encode(), np.uint8)
        np.savez_compressed(folder / FILE, format=1, language=self.language, words=words, run=self._run)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(f'"{folder}" is neither a Markov chain trained here nor the folder of one.')
        chain = cls([])
        with naming(f'The Markov chain in "{folder}"'), np.load(folder / FILE) as stored:
            words, chain._run = stored["words"].tobytes().decode().split("\n"), stored["run"]
            chain.language = str(stored["language"])
        chain._ids = {word: number for number, word in enumerate(words)}
        return chain

    @property
    def sentences(self) -> int:
        return int((self._run == EDGE).sum()) // 2 - 1

    @property
    def vocabulary(self) -> int:
        return len(self._ids) - 1

    @property
    def _base(self) -> int:
        """A state is two digits in this base. The highest digit is any unknown word."""
        return len(self._ids) + 1

    @cached_property
    def _words(self) -> list[str]:
        return list(self._ids)

    @cached_property
    def _transitions(self) -> tuple[Ids, NDArray[np.uint32]]:
        """Every state that occurred, in order, and the word that followed it that time."""
        states = self._run[:-2].astype(np.int64) * self._base + self._run[1:-1]
        order = states.argsort(kind="stable")
        return states[order], self._run[2:][order]

    def _id_of(self, word: str) -> int:
        return self._ids.get(word, len(self._ids))

    def continue_prompt(self, request: Request, *, past_sentence_end: bool = False) -> Continuation:
        """Walks on from the prompt's last two words."""
        rng = Random(request.seed)
        before, last = map(self._id_of, ["", "", *request.prompt.split()][-STATE_SIZE:])
        text, backoffs = "", 0
        while not request.is_enough(text):
            word, backed_off = self._next_word(before, last, rng)
            backoffs += backed_off
            if word != EDGE:
                text, before, last = f"{text} {self._words[word]}", last, word
            elif past_sentence_end:
                before = last = EDGE
            else:
                return Continuation(text, ended=True, backoffs=backoffs)
        return Continuation(text, backoffs=backoffs)

    def _next_word(self, before: int, last: int, rng: Random) -> tuple[int, bool]:
        """From an unseen state, backs off to the last word, and then to the words' frequencies."""
        (states, followers), base = self._transitions, self._base

        def between(low: int, high: int) -> range:
            return range(*states.searchsorted([low, high]))

        if places := between(before * base + last, before * base + last + 1):
            return int(followers[rng.choice(places)]), False
        if places := between(last * base, (last + 1) * base):
            return int(states[rng.choice(places)] % base), True
        return int(states[rng.choice(between(base, base**2))] // base), True

    def losses(self, sentences: Iterable[str]) -> Logs:
        """In nats, of each word and each sentence's end. Smoothed, as the walk gives most text no chance."""
        words = ["", "", *(word for sentence in sentences for word in (*sentence.split(), "", ""))]
        run = np.array([self._id_of(word) for word in words])
        spelling = self._spelling
        spelt = np.array([sum(spelling[byte] for byte in word.encode() + b"\n") for word in words])
        states, targets, counted = self._predictions(run)
        return -self._smoothed.log_probabilities(states, targets, spelt[2:][counted])

    def _predictions(self, run: NDArray[np.integer]) -> tuple[Ids, Ids, NDArray[np.bool_]]:
        counted = (run[1:-1] != EDGE) | (run[2:] != EDGE)  # the second edge only pads the next state
        states = run[:-2][counted].astype(np.int64) * self._base + run[1:-1][counted]
        return states, run[2:][counted].astype(np.int64), counted

    @cached_property
    def _smoothed(self) -> KneserNey:
        return KneserNey(*self._predictions(self._run)[:2], STATE_SIZE + 1, self._base)

    @cached_property
    def _spelling(self) -> list[float]:
        """Each byte's log share in the vocabulary. It gives unknown words a price, so that bits compare."""
        counts = np.bincount(np.frombuffer("\n".join(self._ids).encode(), np.uint8), minlength=256) + 1
        return np.log(counts / counts.sum()).tolist()
