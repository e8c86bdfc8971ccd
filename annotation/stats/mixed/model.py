"""The models of scores and of strengths share this base, with one fit and a cache of its adjusted means."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from annotation.stats.arrays import Integers
from annotation.stats.mixed.equations import NotConverged
from annotation.stats.mixed.layout import Conditions, Layout
from annotation.stats.mixed.reml import Fit
from annotation.stats.mixed.threads import one_thread
from annotation.stats.raters import FIXED

Summary = TypeVar("Summary")


class MixedModel(ABC, Generic[Summary]):
    """A mixed model is fitted once, when it is first needed."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._summaries: dict[tuple, Summary] = {}

    @abstractmethod
    def _fitted(self) -> Fit:
        """Fit the model to its data."""

    @abstractmethod
    def _summarise(self, scope: Conditions | None, fixed_raters: np.ndarray | None) -> Summary:
        """Compute the adjusted means over these conditions, for these raters or for raters in general."""

    @cached_property
    @one_thread()
    def _fit_or_none(self) -> Fit | None:
        try:
            return self._fitted()
        except (NotConverged, np.linalg.LinAlgError):
            return None

    @property
    def fit(self) -> Fit:
        """Return the fit, or raise NotConverged. A fit that failed is not tried again."""
        if self._fit_or_none is None:
            raise NotConverged
        return self._fit_or_none

    def _summary(self, raters: str, systems: Integers | list[int], scope: Conditions | None = ()) -> Summary:
        """Return the adjusted means for comparing these systems, computing each kind only once."""
        rater_set = self.layout.rater_set_of(systems) if raters == FIXED else None
        if (key := (scope, raters, rater_set)) not in self._summaries:
            self._summaries[key] = self._summarise(scope, self.layout.fixed_raters(raters, rater_set))
        return self._summaries[key]
