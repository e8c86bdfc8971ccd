"""Putting lists of token ids into rectangles."""

from collections.abc import Iterator, Sequence


def padded(rows: Sequence[Sequence[int]], filler: int) -> list[list[int]]:
    """On the right, where padding moves no token's position."""
    width = max(map(len, rows))
    return [[*row, *[filler] * (width - len(row))] for row in rows]


def batches_by_length(lengths: Sequence[int], room: int) -> Iterator[list[int]]:
    """The places of rows of like length that, padded, hold at most `room` tokens. A longer row is alone."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lambda place: -lengths[place]):
        if batch and (len(batch) + 1) * lengths[batch[0]] > room:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def blocks_of(ids: Sequence[int], size: int) -> list[Sequence[int]]:
    """Blocks of `size` predictions. Each starts with the last id of the one before, so that none is lost."""
    return [ids[start : start + size + 1] for start in range(0, len(ids) - 1, size)]
