"""This module turns a contrast's variance into an interval and a test that agree with each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import scipy

from annotation.stats.estimates import ALPHA, Estimate, Sampling


def quantile(sampling: Sampling) -> float:
    """Return the number of standard errors that a 95% interval reaches to each side."""
    return float(scipy.special.stdtrit(sampling.degrees, 1 - ALPHA / 2))


def _p_value(statistic: float, sampling: Sampling) -> float:
    return float(2 * scipy.special.stdtr(sampling.degrees, -abs(statistic)))


def t_interval(value: float, variance: float, sampling: Sampling) -> Estimate:
    """Return Student's t interval around a value, with a test against 0."""
    error = math.sqrt(variance)
    margin = quantile(sampling) * error
    return Estimate(
        value, value - margin, value + margin, _p_value(value / error, sampling), sampling=sampling
    )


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

    def shift(multiplier: float) -> float:
        """Return the sum's fall under this Lagrange multiplier. Their product is the test statistic."""
        return sum(weight * (p - _constrained_rate(p, multiplier * weight / n)) for p, n, weight in sides)

    def end(sign: int) -> float:
        return value - shift(sign * _solve_increasing(lambda x: sign * x * shift(sign * x), critical))

    critical, gap = quantile(sampling) ** 2, abs(value - null)
    side = 1 if value > null else -1
    statistic = gap * _solve_increasing(lambda x: side * shift(side * x), gap)
    return Estimate(value, end(1), end(-1), _p_value(math.sqrt(statistic), sampling), sampling=sampling)


def covering(main: Estimate, other: Estimate, null: float) -> Estimate:
    """Widen an interval and weaken its test against `null`, so that both hold for the other estimate too."""
    if main.low is None or main.high is None or other.low is None or other.high is None:
        return main
    agree = ((main.value or 0) > null) == ((other.value or 0) > null)
    p = max(main.p or 0, other.p or 0) if agree else 1.0
    return replace(main, low=min(main.low, other.low), high=max(main.high, other.high), p=p)


def change_between(first: Estimate, second: Estimate, overlap: float) -> Estimate:
    """Estimate the second minus the first, from runs with different subjects and a share of their items.

    Each standard error is recovered from its interval, on the side that matters (Zou and Donner's method),
    so that a rate near its end keeps its lopsided interval.
    """
    if first.value is None or second.value is None:
        return Estimate(why=first.why or second.why)
    if first.sampling is None or second.sampling is None:
        return Estimate(second.value - first.value, why=first.why or second.why)
    value = second.value - first.value
    before, after = samplings = first.sampling, second.sampling

    def toward(sign: int) -> Estimate:
        """Return the t interval whose lower (-1) or upper (1) end is the right one."""
        ends = (first.high, second.low) if sign < 0 else (first.low, second.high)
        variances = [
            max(((end or 0) - (run.value or 0)) ** 2 / quantile(sampling) ** 2, 1e-18)
            for end, run, sampling in zip(ends, (first, second), samplings, strict=True)
        ]
        shared = overlap * math.sqrt((variances[0] * before.item_share) * (variances[1] * after.item_share))
        # What the shared items add to both runs cancels, and leaves more of the variance to the subjects.
        degrees = [min(s.degrees, s.subject_degrees) if shared else s.degrees for s in samplings]
        variance = max(sum(variances) - 2 * shared, 1e-18)
        denominator = sum((v - shared) ** 2 / d for v, d in zip(variances, degrees, strict=True))
        satterthwaite = variance**2 / max(denominator, 1e-40)
        return t_interval(value, variance, Sampling(max(satterthwaite, min(degrees)), 0, 0))

    below, above = toward(-1), toward(1)
    return Estimate(value, below.low, above.high, (below if value > 0 else above).p)


def _constrained_rate(rate: float, multiplier: float) -> float:
    """Solve rate - x = multiplier * x * (1 - x) for the x between 0 and 1."""
    if multiplier < 0:
        return 1 - _constrained_rate(1 - rate, -multiplier)
    return 2 * rate / (1 + multiplier + math.sqrt((1 - multiplier) ** 2 + 4 * multiplier * (1 - rate)))


def _solve_increasing(increasing: Callable[[float], float], goal: float) -> float:
    """Find by bisection the positive number at which an increasing function reaches the goal."""
    low, high = -25.0, 40.0
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if increasing(math.exp(middle)) < goal else (low, middle)
    return math.exp((low + high) / 2)
