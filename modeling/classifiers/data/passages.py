"""This module cuts tokenised texts into the passages that a frozen model's adapters are fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil

from modeling.classifiers.data.texts import grouped
from modeling.text.batches import blocks_of

SHORTEST = 96  # tokens in a passage, as the time of a fit grows with the square of the number of passages
GROUP_TOKENS = 2**17  # in a group of passages, whose hidden states are all held in memory
FEWEST_IN_GROUP = 3  # of the largest class's passages, so with hundreds of classes a group has more tokens


@dataclass(frozen=True)
class Passage:
    """A passage is a text, a part of a long one, or several short ones of one class and one inner fold."""

    place: int  # of its class
    fold: int
    blocks: list[Sequence[int]]  # of ids, each led by one that is read and not predicted

    @property
    def tokens(self) -> int:
        return sum(len(block) - 1 for block in self.blocks)


def passages_of(texts: Iterable[tuple[int, int, Sequence[int]]], block_size: int) -> list[Passage]:
    """Return the passages of texts, each given as its class's place, its inner fold and its ids."""
    passages = []
    for (place, fold), members in grouped(texts, lambda text: text[:2]).items():
        joined: list[list[Sequence[int]]] = []
        filled = SHORTEST
        for _, _, ids in members:
            even_size = ceil((len(ids) - 1) / ceil((len(ids) - 1) / block_size))
            for block in blocks_of(ids, even_size):
                if filled >= SHORTEST:
                    joined.append([])
                    filled = 0
                joined[-1].append(block)
                filled += len(block) - 1
        if filled < SHORTEST and len(joined) > 1:
            joined[-2:] = [joined[-2] + joined[-1]]
        passages += [Passage(place, fold, blocks) for blocks in joined]
    return passages


def dealt(passages: Sequence[Passage]) -> list[list[Passage]]:
    """Deal the passages into groups of even size. A small class is repeated, so that every group has it."""
    classes = grouped(passages, lambda passage: passage.place).values()
    count = ceil(sum(passage.tokens for passage in passages) / GROUP_TOKENS)
    count = min(count, max(1, max(map(len, classes)) // FEWEST_IN_GROUP))
    groups: list[list[Passage]] = [[] for _ in range(count)]
    turns = cycle(groups)
    for members in classes:
        for number in range(max(count, len(members))):
            next(turns).append(members[number % len(members)])
    return groups
