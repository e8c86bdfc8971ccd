"""This module defines the system that stands for human text."""

from collections.abc import Iterator, Sequence
from typing import Literal

from annotation.generation.cutting import cut
from annotation.generation.redraws import Completer
from annotation.systems.kind import Materials, System
from modeling.text.continuation import Continuation, Request


class Gold(System):
    """This system continues a prompt with the rest of the corpus's own sentence."""

    kind: Literal["gold"] = "gold"
    described = "the corpus's own sentence"
    is_gold = True

    def prepare(self, materials: Materials) -> Completer:
        design = materials.design
        by_prompt = {cut(s, n, design.unit): s for s in materials.sentences for n in design.prompt_lengths}

        def complete(requests: Sequence[Request]) -> Iterator[Continuation]:
            return (Continuation(by_prompt[r.prompt][len(r.prompt) :], ended=True) for r in requests)

        return Completer(self.name, complete)
