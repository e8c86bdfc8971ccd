from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotation.design.grid import About
from annotation.stats.clustered import Floats, Integers, combined
from annotation.stats.comparisons import Tested, corrected
from annotation.stats.estimates import Estimate, Observations
from annotation.stats.measures import LeftOut, Measure, said_p
from annotation.stats.mixed.scores import ScoreModel
from annotation.stats.observed import share
from annotation.tasks.base.statistics import TaskStatistics
from workspace.core.phrasing import joined

ACCURACY = Measure("accuracy", "accuracy")


class Accuracy(NamedTuple):
    texts: int
    observed: Estimate  # in which a text weighs as often as it was judged
    adjusted: Estimate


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

    def _pooled(self, scores: Floats, rows: np.ndarray | slice = slice(None), null: float = 0) -> Estimate:
        """Estimate the mean of scores from 0 to 1 over all systems, each of which counts as a condition."""
        found = self.judgements.scored(scores, rows)
        if not len(found):
            return Estimate()
        model = ScoreModel(
            replace(found, conditions=combined(self.judgements.system.codes[rows], found.conditions))
        )
        try:
            return model.over_systems({0: 1}, self.raters).of_rates(null)
        except LeftOut as reason:
            return Estimate(why=str(reason))

    @cached_property
    def people(self) -> Accuracy:
        adjusted = replace(self._pooled(self.scores), p=None)
        return Accuracy(
            self.judgements.item.used, self.shares(self.scores)[0].scaled(100), adjusted.scaled(100)
        )

    def _beside_people(self, model: str) -> tuple[Accuracy, Estimate]:
        """Return a model's accuracy and its lead over people, on the texts that both labelled."""
        guesses = [own.predictions.get(model) for own in self._about]
        right = np.array([guess == own.label for guess, own in zip(guesses, self._about, strict=True)], float)
        known = np.array([guess is not None for guess in guesses], bool)[self.judgements.item.codes]
        judged = self.judgements.item.codes[known]
        # A model has no subjects, so each item stands for its own.
        as_judged, each_once = (
            share(Observations(items, items, 0 * items, right[items, None]))[0].scaled(100)
            for items in (judged, np.unique(judged))
        )
        lead = self._pooled((right[judged] - self.scores[known] + 1) / 2, known, 0.5).scaled(200, -100)
        return Accuracy(len(np.unique(judged)), as_judged, replace(each_once, observed=as_judged.value)), lead

    @cached_property
    def models(self) -> dict[str, tuple[Accuracy, Tested]]:
        """Each one's accuracy, and its lead over people."""
        names = sorted({name for own in self._about for name in own.predictions})
        found = {name: self._beside_people(name) for name in names}
        leads = corrected({name: lead for name, (_, lead) in found.items()})
        return {name: (accuracy, leads[name]) for name, (accuracy, _) in found.items()}

    def conventions(self) -> list[str]:
        compared = "Models are scored on the same texts as people, and each is tested against people."
        return ["An answer is right if it is the text's true class.", *([compared] if self.models else [])]

    def highlights(self) -> list[str]:
        said = []
        for name, (accuracy, lead) in self.models.items():
            side = "above" if (lead.estimate.value or 0) > 0 else "below"
            verdict = f", which is {side} people (Holm's {said_p(lead.p_holm or 0)})" if lead.is_clear else ""
            said.append(f"{name} reached {ACCURACY.said(accuracy.adjusted)}{verdict}")
        chance = self.rules.legend("none", {})
        return [chance, f"On the same texts, {joined(said)}."] if said else [chance]

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return (
            f"{first} was labelled rightly more often than {second}, by {self.pair_measure.said(found, p)}."
        )
