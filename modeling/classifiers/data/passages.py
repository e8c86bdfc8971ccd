"""This module cuts tokenised texts into the passages that a frozen model's adapters are fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil

from modeling.classifiers.data.texts import grouped
from modeling.text.batches import blocks_of, groups_by_size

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
        return sum(map(_tokens_in, self.blocks))


def passages_of(texts: Iterable[tuple[int, int, Sequence[int]]], block_size: int) -> list[Passage]:
    """Return the passages of texts, each given as its class's place, its inner fold and its ids."""
    passages = []
    for (place, fold), members in grouped(texts, lambda text: text[:2]).items():
        blocks = [block for _, _, ids in members for block in _even_blocks(ids, block_size)]
        joined = list(groups_by_size(blocks, _tokens_in, SHORTEST))
        if len(joined) > 1 and sum(map(_tokens_in, joined[-1])) < SHORTEST:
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


def _even_blocks(ids: Sequence[int], block_size: int) -> list[Sequence[int]]:
    """Cut ids into the fewest blocks that fit, of about equal length."""
    count = ceil(_tokens_in(ids) / block_size)
    return blocks_of(ids, ceil(_tokens_in(ids) / count))


def _tokens_in(block: Sequence[int]) -> int:
    return len(block) - 1
