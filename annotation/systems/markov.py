from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Literal

from pydantic import Field

from annotation.design.generation import Completer
from annotation.design.items import without
from annotation.systems.kind import Materials, System
from modeling.text.continuation import Continuation, Request
from workspace.errors import InputError
from workspace.fields import Text


class Markov(System):
    """A Markov chain, trained on a corpus without the study's sentences."""

    kind: Literal["markov"] = "markov"
    corpus: Text | None = Field(None, description="To train on. Default: the study's.")

    def prepare(self, materials: Materials) -> Completer:
        from modeling.markov import STATE_SIZE, MarkovChain

        corpus = self.corpus or materials.corpus
        training = list(without(materials.sentences_of(corpus), materials.sentences, materials.design))
        if not training:
            raise InputError(
                f'The corpus "{corpus}" is too small: without the items, no sentence is left to train '
                f'"{self.name}" on. Bring more text, or give that system a corpus of its own.'
            )
        chain = MarkovChain(training)

        def complete(requests: Sequence[Request]) -> Iterator[Continuation]:
            go_on = not materials.design.redraw_ended
            return (chain.continue_prompt(request, past_sentence_end=go_on) for request in requests)

        provenance = {
            "corpus": corpus,
            "training sentences": str(len(training)),
            "state size": str(STATE_SIZE),
            "markovify": version("markovify"),
        }
        return Completer(self.name, complete, provenance=provenance)
