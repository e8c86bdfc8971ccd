"""A spec's [quality] table sets attention checks, and the rules that flag or exclude careless subjects."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from annotation.spec.questions import Question, require_among
from workspace.core.phrasing import counted
from workspace.fields import Label, SpecPart

Flag = Literal["too_fast", "same_answer", "failed_checks"]
FLAGS: tuple[Flag, ...] = get_args(Flag)


class Check(Question):
    """An attention check is a question with options that pass and options that fail."""

    accept: list[Label] = Field(min_length=1, description="The options that pass.")

    @model_validator(mode="after")
    def _can_be_passed_and_failed(self) -> Self:
        require_among(self.accept, self.options, "option")
        if set(self.accept) == set(self.options):
            raise ValueError("every option passes, so this checks nothing")
        return self


@dataclass
class Conduct:
    """Conduct is one subject's answers and response times, which the quality rules are applied to."""

    trials: list[Hashable] = field(default_factory=list)  # each one's answers, by display position
    milliseconds: list[int] = field(default_factory=list)  # of the trials that were timed
    checks: dict[int, str] = field(default_factory=dict)  # the option chosen, by the check's number

    @property
    def seconds_per_trial(self) -> float | None:
        """Return the median response time, or None if no trial was timed."""
        return median(self.milliseconds) / 1000 if self.milliseconds else None


class Quality(SpecPart):
    """This table sets the attention checks, the flags' thresholds, and the flags that exclude a subject."""

    fastest_seconds: float = Field(
        1.0, ge=0, le=3600, description="A subject whose median trial is quicker is flagged too_fast."
    )
    same_share: float = Field(
        1.0, ge=0.5, le=1, description="One answer in this share of the trials is flagged same_answer."
    )
    fewest_trials: int = Field(5, ge=2, le=10**6, description="Those two flags need so many trials.")
    failures: int | None = Field(
        None, ge=1, description="So many failures are flagged failed_checks: 2, or 1 if there is one check."
    )
    exclude: list[Flag] = Field([], description="The flags that exclude a subject. The others only show.")
    checks: list[Check] = Field([], max_length=50)

    @model_validator(mode="after")
    def _has_enough_checks(self) -> Self:
        if "failed_checks" in self.exclude and not self.checks:
            raise ValueError("excluding for failed_checks needs at least one attention check")
        if self.failures and self.failures > len(self.checks):
            raise ValueError(f"failures is {self.failures}, with only {counted(len(self.checks), 'check')}")
        return self

    @property
    def failures_flagged(self) -> int:
        """Return how many failed attention checks raise the flag failed_checks."""
        return self.failures or (1 if len(self.checks) == 1 else 2)

    def trials_before(self, number: int, length: int) -> int:
        """Return how many of a seat's `length` trials come before the check with this number, from 1.

        Checks are spread evenly over a seat, and all come before its last trial.
        """
        return number * length // (len(self.checks) + 1)

    def check_due(self, checked: int, answered: int, length: int) -> Check | None:
        """Return the attention check that a subject must answer before their next trial, if there is one."""
        if checked < len(self.checks) and answered >= self.trials_before(checked + 1, length):
            return self.checks[checked]
        return None

    def passes(self, number: int, answer: str) -> bool:
        """Return whether an answer passes the attention check with this number, from 1."""
        return answer in self.checks[number - 1].accept

    def failed(self, answers: Mapping[int, str]) -> int:
        """Count the failed attention checks among answers that are keyed by the check's number."""
        return sum(not self.passes(number, answer) for number, answer in answers.items())

    def flags(self, conduct: Conduct) -> list[Flag]:
        """Return the flags that a subject's answers and response times raise."""
        raised = (
            len(conduct.milliseconds) >= self.fewest_trials
            and median(conduct.milliseconds) / 1000 < self.fastest_seconds,
            len(conduct.trials) >= self.fewest_trials and _modal_share(conduct.trials) >= self.same_share,
            self.failed(conduct.checks) >= self.failures_flagged,
        )
        return [flag for flag, holds in zip(FLAGS, raised, strict=True) if holds]

    def rule(self, flag: Flag) -> str:
        """Describe a flag's rule, in words that can follow "subjects who"."""
        share = (
            "every trial" if self.same_share == 1 else f"at least {100 * self.same_share:g}% of the trials"
        )
        return {
            "too_fast": f"took a median of under {self.fastest_seconds:g} s a trial",
            "same_answer": f"gave the same answer in {share}",
            "failed_checks": f"failed at least {counted(self.failures_flagged, 'attention check')}",
        }[flag]


def _modal_share(trials: Sequence[Hashable]) -> float:
    """Return the share of the trials that got the most frequent answer."""
    return max(Counter(trials).values()) / len(trials)
