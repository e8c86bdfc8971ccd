"""This module reads pairwise choices that were collected elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Self

from annotation.stats.judgements import JudgementRow
from annotation.tasks.base.reader import KEEP, AnswerReader, Cells, CriterionAnswers
from annotation.tasks.base.rules import Rules
from annotation.tasks.pairwise.rules import ABSTAIN, OUTCOMES, PairwiseRules
from workspace.core.errors import InputError
from workspace.core.phrasing import counted

SPELLINGS = {
    **dict.fromkeys(["a", "left", "first", "system_a"], "a"),
    **dict.fromkeys(["b", "right", "second", "system_b"], "b"),
    **dict.fromkeys(["tie", "equal", "same", "draw", "="], "tie"),
}
WHOLE = [*OUTCOMES.values(), [ABSTAIN] * 2]


class WithAbstentions(PairwiseRules):
    """These are the rules where some invalid answers count as abstentions."""

    def answers(self, systems: int) -> dict[str, str]:
        return super().answers(systems) | {ABSTAIN: ABSTAIN}


class PairwiseReader(AnswerReader):
    """This reader takes a row for each choice (system_a, system_b, answer), or one for each text."""

    required = ("subject", "item", "answer")
    optional = ("system", "system_a", "system_b")
    abstention = ABSTAIN

    def split_row(self, cells: Cells, line: int) -> list[Cells]:
        if "system_a" not in cells or "system_b" not in cells:
            if "system" not in cells:
                raise ValueError("pairwise needs the columns system_a and system_b")
            return [cells]
        pair, given = (cells["system_a"], cells["system_b"]), cells["answer"]
        named = _side_named(given, pair)
        spelt = SPELLINGS.get(given.casefold())
        if named and spelt and named != spelt:
            raise ValueError(f'the answer "{given}" may name a system or a side. Rename the system')
        # A trial is known by its pair, so that the same row again is seen as a repeat.
        trial = str(line) if self.options.repeats == KEEP else ""
        trial = "\x1f".join([cells.get("trial", ""), *pair, trial])
        outcomes = OUTCOMES.get(named or spelt or "", [given] * 2)
        return [
            cells | {"system": system, "answer": outcome, "trial": trial, "position": str(place)}
            for place, (system, outcome) in enumerate(zip(pair, outcomes, strict=True), 1)
        ]

    def read(self, text: str, systems: int) -> str:
        if text.casefold() not in ("win", "loss", "tie"):
            raise ValueError("is not A, B, tie or one of the two systems")
        return text.casefold()

    def to_trials(self, answers: CriterionAnswers) -> tuple[list[JudgementRow], list[str]]:
        rows = answers.rows
        trials: dict[tuple, list[int]] = {}
        for index, row in enumerate(rows):
            trials.setdefault((row.subject, row.item, row.condition, row.trial), []).append(index)
        for indices in trials.values():
            outcomes, named = (
                [rows[index].answer for index in indices],
                {rows[index].system for index in indices},
            )
            if len(indices) > 2 and len(named) == 2:
                action = 'compares "{}" and "{}"'.format(*sorted(named))
                is_one_row = answers.line(indices[0]) == answers.line(indices[1])
                raise self.repeat_error(answers, indices[2], indices[0], action, keep=is_one_row)
            if outcomes not in WHOLE or len(named) < 2:
                place = answers.place(indices[0])
                raise InputError(f"{place}: a trial needs two different systems, and one winner or a tie.")
        abstained = sum(row.answer == ABSTAIN for row in rows) // 2
        return rows, [f"Counted as abstentions: {counted(abstained, 'invalid answer')}."] if abstained else []

    def rules(self, answers: Sequence[str]) -> Rules:
        return (WithAbstentions if ABSTAIN in answers else PairwiseRules)(ties="tie" in answers)

    @classmethod
    def rules_by_criterion(
        cls, readers: Mapping[str, Self], answers: Mapping[str, Sequence[str]]
    ) -> dict[str, Rules]:
        """Offer a tie in every criterion if one has any, so that their tables have the same columns."""
        given = [answer for distinct in answers.values() for answer in distinct]
        return {criterion: reader.rules(given) for criterion, reader in readers.items()}


def _side_named(answer: str, pair: tuple[str, str]) -> str | None:
    """Return the side of the system that an answer names. Case matters only where the two differ in it."""
    if answer in pair:
        return "ab"[pair.index(answer)]
    first, second, answer = pair[0].casefold(), pair[1].casefold(), answer.casefold()
    return None if first == second else {first: "a", second: "b"}.get(answer)
