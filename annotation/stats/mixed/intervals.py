"""Turning a contrast's variance into an interval and a test that agree with each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import scipy

from annotation.stats.estimates import ALPHA, Estimate, Sampling


def quantile(sampling: Sampling) -> float:
    """Return the number of standard errors that a 95% interval reaches to each side."""
    return float(scipy.special.stdtrit(sampling.degrees, 1 - ALPHA / 2))


def _p(errors: float, sampling: Sampling) -> float:
    return float(2 * scipy.special.stdtr(sampling.degrees, -abs(errors)))


def t_interval(value: float, variance: float, sampling: Sampling) -> Estimate:
    """Return the usual symmetric interval, with a test against 0."""
    error = math.sqrt(variance)
    reach = quantile(sampling) * error
    return Estimate(value, value - reach, value + reach, _p(value / error, sampling), sampling=sampling)


def score_interval(
    rates: Sequence[float], sizes: Sequence[float], weights: Sequence[float], sampling: Sampling, null: float
) -> Estimate:
    """Return the score interval of a weighted sum of rates, with a test against `null`.

    `sizes` are effective numbers of judgements. Each value is tested with the variance that the rates would
    have if it were true, so a rate of 0 or 1 is not taken as certain. For one rate this is Wilson's interval,
    and for a difference it is Mee's.
    """
    sides = list(zip(rates, sizes, weights, strict=True))
    value = sum(rate * weight for rate, _, weight in sides)

    def shift(pull: float) -> float:
        """Return the sum's fall under this Lagrange multiplier. Their product is the test statistic."""
        return sum(weight * (rate - _pulled(rate, pull * weight / size)) for rate, size, weight in sides)

    def end(sign: int) -> float:
        return value - shift(sign * _reaching(lambda pull: sign * pull * shift(sign * pull), most))

    most, gap = quantile(sampling) ** 2, abs(value - null)
    side = 1 if value > null else -1
    statistic = gap * _reaching(lambda pull: side * shift(side * pull), gap)
    return Estimate(value, end(1), end(-1), _p(math.sqrt(statistic), sampling), sampling=sampling)


def covering(own: Estimate, other: Estimate, null: float) -> Estimate:
    """Widen an interval and weaken its test against `null`, so that both hold for the other estimate too."""
    if own.low is None or own.high is None or other.low is None or other.high is None:
        return own
    agree = ((own.value or 0) > null) == ((other.value or 0) > null)
    p = max(own.p or 0, other.p or 0) if agree else 1.0
    return replace(own, low=min(own.low, other.low), high=max(own.high, other.high), p=p)


def change_between(first: Estimate, second: Estimate, overlap: float) -> Estimate:
    """Estimate the second minus the first, from runs with different subjects and a share of their items.

    Each standard error is recovered from its interval, on the side that matters (Zou and Donner's method),
    so that a rate near its end keeps its lopsided interval.
    """
    if first.value is None or second.value is None:
        return Estimate(why=first.why or second.why)
    if first.sampling is None or second.sampling is None:
        return Estimate(second.value - first.value, why=first.why or second.why)
    value, samplings = second.value - first.value, (first.sampling, second.sampling)

    def toward(sign: int) -> Estimate:
        """Return the t interval whose lower (-1) or upper (1) end is the right one."""
        ends = (first.high, second.low) if sign < 0 else (first.low, second.high)
        variances = [
            max(((end or 0) - (one.value or 0)) ** 2 / quantile(sampling) ** 2, 1e-18)
            for end, one, sampling in zip(ends, (first, second), samplings, strict=True)
        ]
        shared = overlap * math.sqrt(
            math.prod(v * s.item_share for v, s in zip(variances, samplings, strict=True))
        )
        # What the shared items add to both runs cancels, and leaves more of the doubt to the subjects.
        degrees = [min(s.degrees, s.subject_degrees) if shared else s.degrees for s in samplings]
        variance = max(sum(variances) - 2 * shared, 1e-18)
        doubt = sum((v - shared) ** 2 / d for v, d in zip(variances, degrees, strict=True))
        return t_interval(value, variance, Sampling(max(variance**2 / max(doubt, 1e-40), min(degrees)), 0, 0))

    below, above = toward(-1), toward(1)
    return Estimate(value, below.low, above.high, (below if value > 0 else above).p)


def _pulled(rate: float, pull: float) -> float:
    """Solve rate - x = pull * x * (1 - x) for the x between 0 and 1."""
    if pull < 0:
        return 1 - _pulled(1 - rate, -pull)
    return 2 * rate / (1 + pull + math.sqrt((1 - pull) ** 2 + 4 * pull * (1 - rate)))


def _reaching(rising: Callable[[float], float], goal: float) -> float:
    """Find by bisection the positive number at which a rising function reaches the goal."""
    low, high = -25.0, 40.0
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(math.exp(middle)) < goal else (low, middle)
    return math.exp((low + high) / 2)
