from functools import cached_property

import numpy as np

from annotation.analysis.comparisons import Tested, corrected
from annotation.analysis.crossed import Floats, Integers
from annotation.analysis.estimates import Estimate, Observations, contrast, share
from annotation.analysis.measures import Measure, said_p
from annotation.analysis.statistics import TaskStatistics
from annotation.design.cells import About
from workspace.phrasing import joined

ACCURACY = Measure("accuracy", "accuracy")


class Statistics(TaskStatistics):
    kind = "label"
    presentation = "saw one text at a time and chose its class"
    elicitation = "output classification or labelling"

    @property
    def measure(self) -> Measure:
        return ACCURACY

    @cached_property
    def _about(self) -> list[About]:
        return [self.about.get(item, About()) for item in self.judgements.item.levels]

    @cached_property
    def truth(self) -> Integers:
        """For each judgement, as an answer's code."""
        classes = {name: code for code, name in enumerate(self.judgements.answer.levels)}
        return np.array([classes.get(own.label, -1) for own in self._about], np.intp)[
            self.judgements.item.codes
        ]

    @cached_property
    def scores(self) -> Floats:
        return (self.judgements.answer.codes == self.truth) * 1.0

    @property
    def people(self) -> Estimate:
        return share(self.judgements.scored(self.scores))[0].scaled(100)

    def _beside_people(self, model: str) -> list[Observations]:
        """A text weighs as often as it was judged, for the model as for people."""
        guesses = [own.predictions.get(model) for own in self._about]
        known = np.array([guess is not None for guess in guesses], bool)[self.judgements.item.codes]
        right = np.array([guess == own.label for guess, own in zip(guesses, self._about, strict=True)], float)
        return [
            self.judgements.scored(own[known], known)
            for own in (right[self.judgements.item.codes], self.scores)
        ]

    @cached_property
    def models(self) -> dict[str, tuple[int, Estimate, Tested]]:
        """Each one's texts, its accuracy on them, and its lead over people."""
        names = sorted({name for own in self._about for name in own.predictions})
        sides = {name: self._beside_people(name) for name in names}
        leads = corrected({name: contrast(both, [1, -1])[0].scaled(100) for name, both in sides.items()})
        # A model has no subjects, so each item stands for its own.
        alone = {
            name: Observations(own.items, own.items, 0 * own.items, own.scores)
            for name, (own, _) in sides.items()
        }
        return {
            name: (len(np.unique(own.items)), share(own)[0].scaled(100), leads[name])
            for name, own in alone.items()
        }

    def conventions(self) -> list[str]:
        compared = "Models are scored on the same texts as people, and each is tested against people."
        return ["An answer is right if it is the text's true class.", *([compared] if self.models else [])]

    def highlights(self) -> list[str]:
        said = []
        for name, (_, accuracy, lead) in self.models.items():
            side = "above" if (lead.estimate.value or 0) > 0 else "below"
            verdict = f", which is {side} people (Holm's {said_p(lead.p_holm or 0)})" if lead.is_clear else ""
            said.append(f"{name} reached {ACCURACY.said(accuracy)}{verdict}")
        chance = self.rules.legend("none", {})
        return [chance, f"On the same texts, {joined(said)}."] if said else [chance]

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return (
            f"{first} was labelled rightly more often than {second}, by {self.pair_measure.said(found, p)}."
        )
