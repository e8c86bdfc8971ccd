"""This module groups token ids, lines and documents into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def pad_right(rows: Sequence[Sequence[int]], filler: int) -> list[list[int]]:
    """Pad the rows to one length. The filler goes on the right, where it moves no token's position."""
    width = max(map(len, rows))
    return [[*row, *[filler] * (width - len(row))] for row in rows]


def batches_by_length(lengths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Yield the indices of rows of similar length, in batches that hold at most `room` tokens when padded.

    A row that is longer than that gets a batch of its own.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batch and (len(batch) + 1) * lengths[batch[0]] > room:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def blocks_of(ids: Sequence[int], size: int) -> list[Sequence[int]]:
    """Cut ids into blocks of `size` predictions.

    Each block starts with the last id of the one before, so that no prediction is lost.
    """
    return [ids[start : start + size + 1] for start in range(0, len(ids) - 1, size)]


def groups_by_size(items: Iterable[Item], size_of: Callable[[Item], int], least: int) -> Iterator[list[Item]]:
    """Yield consecutive items in groups, each of which ends once its items' sizes add up to `least`."""
    group, size = [], 0
    for item in items:
        group.append(item)
        if (size := size + size_of(item)) >= least:
            yield group
            group, size = [], 0
    if group:
        yield group
