"""What an estimator answers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from scipy.special import stdtr, stdtrit

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import ContractError, unknown

Target = Literal["everyone", "treated", "overlap", "compliers", "contrast"]
TARGETS = get_args(Target)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its standard error, or with its own `low`, `high` and `p`."""

    value: float
    se: float | None = None
    df: float = math.inf
    low: float | None = None
    high: float | None = None
    p: float | None = None
    target: Target = "everyone"
    """Whose effect this is meant to be, and so which truth it is scored against."""
    groups: tuple[Flags, Flags] | None = None
    """For the target "contrast": the two groups that were formed, over the whole cohort."""
    weights: Floats | None = None
    """For the target "contrast", in place of groups: a weight on each student's added value."""
    outcome: str | None = None
    """Which of the cohort's further outcomes this is about, if not the main one."""
    experiment: int | None = None
    """Which experiment this is about, if not the whole cohort."""
    overall: bool = False
    """Whether it is of the mean over all such experiments, and not only of those at hand."""
    notes: tuple[str, ...] = ()
    """What a reader of a real analysis should know."""

    def inference(self, alpha: float) -> tuple[float, float, float, float, float]:
        """The value, standard error (NaN if there is none), interval and p-value."""
        value, low, high, p = _finite("value", self.value), self.low, self.high, self.p
        se = math.nan if self.se is None else _finite("standard error", self.se)
        if (low is None) != (high is None):
            raise ContractError("an Estimate needs both low and high, or neither.")
        if low is None or high is None or p is None:
            if self.se is None:
                raise ContractError("an Estimate needs a standard error, or low, high and p.")
            if not se > 0:
                raise ContractError("the standard error must be positive.")
            if not self.df > 0.999:
                raise ContractError("df must be at least 1. If that is a p-value, give it as p=.")
            if low is None or high is None:
                margin = se * stdtrit(self.df, 1 - alpha / 2)
                low, high = value - margin, value + margin
            if p is None:
                p = 2 * stdtr(self.df, -abs(value) / se)
        low, high, p = _finite("low", low), _finite("high", high), _finite("p", p)
        if low > high or se < 0 or not 0 <= p <= 1:
            raise ContractError("an Estimate needs low ≤ high, se ≥ 0, and p between 0 and 1.")
        return value, se, low, high, p


Answer = Estimate | Mapping[str, Estimate | Sequence[Estimate]]
"""One estimate, or several by name. A name may hold a list, with one for each experiment."""


def named_estimates(answer: Answer) -> Iterator[tuple[str | None, Estimate]]:
    """Every estimate in an answer, with its name if it has one."""
    named: Mapping = {None: answer} if isinstance(answer, Estimate) else answer
    if not isinstance(named, dict | Mapping) or not named:
        raise _not_an_estimate(answer)
    for name, entry in named.items():
        for estimate in entry if isinstance(entry, list | tuple) and entry else (entry,):
            if not isinstance(estimate, Estimate):
                raise _not_an_estimate(estimate)
            if estimate.target not in TARGETS:
                raise ContractError(unknown("target", estimate.target, TARGETS))
            yield name, estimate


def only_estimate(answer: Answer) -> Estimate:
    """The answer of an estimator that another one wraps."""
    (_, estimate), *more = named_estimates(answer)
    if more:
        raise ContractError("a wrapped estimator must give a single estimate.")
    return estimate


def _not_an_estimate(answer: object) -> ContractError:
    return ContractError(
        f"the method returned {type(answer).__name__}; "
        "return edusim.Estimate(value, se), or a dict of them by name."
    )


def _finite(name: str, number: float) -> float:
    try:
        if math.isfinite(number):
            return float(number)
    except TypeError:
        raise ContractError(f"the {name} must be a number, not {type(number).__name__}.") from None
    raise ContractError(f"the {name} is not finite ({number}).")
