"""A Markov chain over whitespace words, with a state of two."""

from collections.abc import Iterable
from itertools import accumulate
from random import Random
from sys import intern

from markovify.chain import BEGIN, END, Chain

from modeling.text.continuation import Continuation, Request

STATE_SIZE = 2


class MarkovChain:
    """markovify counts the transitions. The walk is ours, since its own uses the global `random`."""

    def __init__(self, sentences: Iterable[str]) -> None:
        runs = [[intern(word) for word in sentence.split()] for sentence in sentences]
        self._after_two = Chain(runs, STATE_SIZE).model
        self._after_one = Chain(runs, 1).model
        self._words = [word for (word,) in self._after_one if word != BEGIN]
        self._cumulative = list(accumulate(sum(self._after_one[word,].values()) for word in self._words))

    def continue_prompt(self, request: Request, *, past_sentence_end: bool = False) -> Continuation:
        """Walks on from the prompt's last two words."""
        rng = Random(request.seed)
        state = (BEGIN, *request.prompt.split())[-STATE_SIZE:]
        text, backoffs = "", 0
        while not request.is_enough(text):
            backoffs += state not in self._after_two
            word = self._next_word(state, rng)
            if word != END:
                text, state = f"{text} {word}", (state[-1], word)
            elif past_sentence_end:
                state = (BEGIN, BEGIN)
            else:
                return Continuation(text, ended=True, backoffs=backoffs)
        return Continuation(text, backoffs=backoffs)

    def _next_word(self, state: tuple[str, ...], rng: Random) -> str:
        """From an unseen state, backs off to the last word, and then to the words' frequencies."""
        if followers := self._after_two.get(state) or self._after_one.get(state[-1:]):
            return rng.choices(list(followers), list(followers.values()))[0]
        return rng.choices(self._words, cum_weights=self._cumulative)[0]
