"""Rankings as other tools and people write them."""

import re
from collections import Counter

from annotation.analysis.judgements import Judged
from annotation.analysis.reader import KindReader, Place
from workspace.errors import InputError
from workspace.phrasing import counted

RANK = re.compile(r"(\d{1,9})(?:[.,](5?)0*|st|nd|rd|th|[°º])?", re.ASCII)


class Reader(KindReader):
    kind = "ranking"

    def read(self, text: str, systems: int) -> str:
        return _read_rank(text, systems)

    def settle(self, rows: list[Judged], systems: int, place: Place) -> tuple[list[Judged], list[str]]:
        return _into_rankings(rows, systems, place)


def _read_rank(text: str, systems: int) -> str:
    """A rank may end in a half, as two tied ones do."""
    found = RANK.fullmatch(text.casefold())
    if not found or not 1 <= int(found[1]) <= systems - bool(found[2]):
        raise ValueError(f"is not a rank from 1 to {systems}, the number of systems")
    return str(int(found[1])) + (".5" if found[2] else "")


def _into_rankings(rows: list[Judged], systems: int, place: Place) -> tuple[list[Judged], list[str]]:
    """The trial matters only where a subject ranked an item again, as some tools number every row."""
    again = {row[:2] + row[3:4] for row, times in Counter(row[:4] for row in rows).items() if times > 1}
    rankings: dict[tuple, dict[str, int]] = {}
    for index, row in enumerate(rows):
        key = row.subject, row.item, row.condition
        ranking = rankings.setdefault((*key, row.trial if key in again else ""), {})
        if (first := ranking.setdefault(row.system, index)) != index:
            raise InputError(
                f'{place(index)}: subject "{row.subject}" ranks "{row.system}" again for item "{row.item}" '
                f"(see {place(first)}). Remove one, or tell them apart by a trial, "
                "condition or criterion column."
            )
    settled, tied = [], 0
    for (*_, trial), ranking in rankings.items():
        own = [rows[index] for index in ranking.values()]
        ranks = [float(row.answer) for row in own]
        tied += (has_ties := len(set(ranks)) < len(ranks))
        if has_ties:
            ranks = _first_places(ranks, is_whole=len(ranks) == systems)
        for index, row, rank in zip(ranking.values(), own, ranks, strict=True):
            if rank % 1 or rank < 1:
                raise InputError(f"{place(index)}: the rank {row.answer} is not the mean of tied places.")
            settled.append(Judged(*row[:4], str(int(rank)), trial, row.position))
    remark = (
        f"Ties: {counted(tied, 'ranking')}. In the percentages, "
        "tied texts each have the first of their places."
    )
    return settled, [remark] if tied else []


def _first_places(ranks: list[float], *, is_whole: bool) -> list[float]:
    """1.5, 1.5, 3 and 1, 1, 2 and 2, 2, 3 all become 1, 1, 3. Where texts are missing, gaps may be theirs."""
    from_means = [rank - (ranks.count(rank) - 1) / 2 for rank in ranks]
    places: list[float] = [1 + sum(other < rank for other in ranks) for rank in ranks]
    if any(rank % 1 for rank in ranks):
        return from_means
    return places if is_whole or from_means == places else ranks
