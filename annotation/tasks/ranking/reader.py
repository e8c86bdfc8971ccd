"""This module reads rankings as other tools and people write them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain

from annotation.stats.judgements import JudgementRow
from annotation.tasks.base.reader import AnswerReader, CriterionAnswers
from annotation.tasks.ranking.ties import NOTATIONS, first_places, notations_of
from workspace.core.errors import InputError
from workspace.core.phrasing import counted

RANK = re.compile(r"(\d{1,9})(?:[.,](5?)0*|st|nd|rd|th|[°º])?", re.ASCII)
Key = tuple[str, str, str, str | int]  # a ranking's subject, item, condition and trial


class RankingReader(AnswerReader):
    """This reader takes a row for each ranked text, with ties in any usual notation."""

    is_relative = True

    def read(self, text: str, systems: int) -> str:
        """Read a rank, which may end in a half, as two tied ones do."""
        match = RANK.fullmatch(text.casefold())
        if not match or not 1 <= int(match[1]) <= systems - bool(match[2]):
            raise ValueError(f"is not a rank from 1 to {systems}, the number of systems")
        return str(int(match[1])) + (".5" if match[2] else "")

    def to_trials(self, answers: CriterionAnswers) -> tuple[list[JudgementRow], list[str]]:
        """Group the rows into rankings, in which tied texts each have the first of their places."""
        key_of = _with_trial if _trials_hold_rankings(answers) else _without_trial
        rankings, rows = self._rankings(answers, key_of), answers.rows
        given = [
            tuple(float(rows[index].answer) for index in ranking.values()) for ranking in rankings.values()
        ]
        unanswered, unchosen = _systems(answers.unanswered, key_of), _systems(answers.unchosen, key_of)
        longest, places_of = max(map(len, given), default=0), cache(first_places)
        notations = _notations({r for k, r in zip(rankings, given, strict=True) if k not in unanswered})
        placed, tied, closed = [], 0, 0
        for (key, ranking), ranks in zip(rankings.items(), given, strict=True):
            texts = len(ranking.keys() | unanswered[key]) if key in unanswered else len(ranks)
            if len(ranks) == texts < (last := int(max(ranks))) <= longest and key not in unchosen:
                texts = last  # a rank beyond the rows shows that a row is missing, if others have as many
            places = places_of(ranks, min(texts, answers.systems), notations)
            if texts == len(ranks) and key not in unchosen and any(rank % 1 for rank in ranks):
                _check_halves(answers, list(ranking.values()), ranks)
            tied += (has_ties := len(set(ranks)) < len(ranks))
            closed += not has_ties and places != ranks
            for index, place in zip(ranking.values(), places, strict=True):
                placed.append(JudgementRow(*rows[index][:4], str(place), key[3], rows[index].position))
        remarks = {
            f"Ties: {counted(tied, 'ranking')}. In the percentages, "
            "tied texts each have the first of their places.": tied,
            f"Numbered again from 1: {counted(closed, 'ranking')} whose ranks had gaps.": closed,
        }
        return placed, [remark for remark, number in remarks.items() if number]

    def _rankings(
        self, answers: CriterionAnswers, key_of: Callable[[JudgementRow], Key]
    ) -> dict[Key, dict[str, int]]:
        """Return the index of each system's row, for each ranking."""
        rankings: dict[Key, dict[str, int]] = defaultdict(dict)
        for index, row in enumerate(answers.rows):
            ranking = rankings[key_of(row)]
            if (first := ranking.setdefault(row.system, index)) != index:
                lines = [answers.line(other) for other in ranking.values()]
                is_one_row = len(lines) > 1 and len(set(lines)) == 1 and answers.line(index) != lines[0]
                raise self.repeat_error(answers, index, first, f'ranks "{row.system}"', keep=is_one_row)
        return rankings


def _with_trial(row: JudgementRow) -> Key:
    return row.subject, row.item, row.condition, row.trial


def _without_trial(row: JudgementRow) -> Key:
    return row.subject, row.item, row.condition, ""


def _trials_hold_rankings(answers: CriterionAnswers) -> bool:
    """Tell whether any trial has two systems. If none has, the column only numbers the rows."""
    first: dict[Key, str] = {}
    rows = chain(answers.rows, answers.unanswered, answers.unchosen)
    return any(first.setdefault(_with_trial(row), row.system) != row.system for row in rows if row.trial)


def _systems(rows: Iterable[JudgementRow], key_of: Callable[[JudgementRow], Key]) -> dict[Key, set[str]]:
    """Return the systems that these rows have in each ranking."""
    systems: dict[Key, set[str]] = {}
    for row in rows:
        systems.setdefault(key_of(row), set()).add(row.system)
    return systems


def _notations(rankings: Iterable[tuple[float, ...]]) -> tuple[str, ...]:
    """Return the ways to write ties, led by those that fit all of these rankings."""
    fitting = [names for ranks in rankings if (names := notations_of(ranks))]
    return tuple(sorted(NOTATIONS, key=lambda name: not all(name in names for names in fitting)))


def _check_halves(answers: CriterionAnswers, indices: list[int], ranks: tuple[float, ...]) -> None:
    """Refuse a rank such as 2.5 unless it is the mean of tied places."""
    if "mean" not in notations_of(ranks):
        index = next(index for index, rank in zip(indices, ranks, strict=True) if rank % 1)
        rank = answers.rows[index].answer
        raise InputError(f"{answers.place(index)}: the rank {rank} is not the mean of tied places.")
