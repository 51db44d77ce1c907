"""What an estimator answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from scipy.special import stdtr, stdtrit

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import ContractError


class OwnTarget(Protocol):
    """What an `edusim.Estimand` is to an estimator, which must not reach the truth."""

    @property
    def name(self) -> str: ...

    def true_value(self, cohort: Any, truth: Any, estimate: "Estimate") -> float: ...


class Inference(NamedTuple):
    """An estimate with its interval and p-value."""

    value: float
    se: float
    """NaN if the method has none."""
    low: float
    high: float
    p: float


Part = Literal["arm", "subgroup", "experiment"]
"""A way to split a cohort."""


class LeftOut(NamedTuple):
    """An arm, subgroup or experiment that gave no answer by itself."""

    by: Part
    number: int
    cause: str


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its standard error, or with its own `low`, `high` and `p`."""

    value: float
    """The estimated effect: treated less control."""
    se: float | None = None
    """Its standard error."""
    df: float = math.inf
    """Degrees of freedom, for a t interval. Infinite for a normal one."""
    low: float | None = None
    """The lower end of the method's own interval."""
    high: float | None = None
    """The upper end."""
    p: float | None = None
    """The method's own p-value."""
    target: str | OwnTarget = "everyone"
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
    arm: int | None = None
    """Which arm this compares with the control, where there are several."""
    subgroup: int | None = None
    """Which subgroup this is about, if not the whole cohort."""
    unpooled: "Estimate | None" = None
    """If pooling has shrunk this estimate, what it was before."""
    extras: Mapping[str, float] | None = None
    """Further numbers of this replicate, such as τ. They are saved, and a measure can use them."""
    name: str | None = None
    """What tells it from a method's other estimates, such as the activity that it is about."""
    split_by: tuple[Part, ...] = ()
    """The ways in which a wrapper split the cohort to get it."""
    chosen: str | None = None
    """The method that gave it, where an estimator chooses among several."""
    left_out: tuple[LeftOut, ...] = ()
    """The parts of the cohort that gave no answer."""

    @property
    def title(self) -> str:
        """What a study's tables call it. It is empty for a method's only estimate."""
        parts = [f"{by} {getattr(self, by)}" for by in self.split_by]
        return ": ".join([*parts, self.name] if self.name else parts)

    def implied_error(self, alpha: float) -> float:
        """The standard error that its interval at the level 1 − `alpha` stands for."""
        if self.low is None or self.high is None:
            return self.se or 0.0
        return float((self.high - self.low) / 2 / stdtrit(self.df, 1 - alpha / 2))

    def inference(self, alpha: float) -> Inference:
        """The estimate in full, with an interval at the level 1 − `alpha`."""
        value = _finite("value", self.value)
        se = math.nan if self.se is None else _finite("standard error", self.se)
        low, high, p = self.low, self.high, self.p
        if (low is None) != (high is None):
            raise ContractError("an Estimate needs both low and high, or neither.")
        if low is None or p is None:
            self._require_error()
        if low is None or high is None:
            margin = se * stdtrit(self.df, 1 - alpha / 2)
            low, high = value - margin, value + margin
        if p is None:
            p = 2 * stdtr(self.df, -abs(value) / se)
        found = Inference(
            value=value,
            se=se,
            low=_finite("low", low),
            high=_finite("high", high),
            p=_finite("p", p),
        )
        if low > high or se < 0 or not 0 <= p <= 1:
            raise ContractError("an Estimate needs low ≤ high, se ≥ 0, and p between 0 and 1.")
        return found

    def _require_error(self) -> None:
        if self.se is None:
            raise ContractError("an Estimate needs a standard error, or low, high and p.")
        if not self.se > 0:
            raise ContractError("the standard error must be positive.")
        if not self.df > 0.999:
            raise ContractError("df must be at least 1. If that is a p-value, give it as p=.")


Answer = Estimate | Sequence[Estimate] | Mapping[str, Estimate | Sequence[Estimate]]
"""One estimate, a list, or several by name. A name may hold a list, one for each experiment."""


def listed(answer: Answer) -> list[Estimate]:
    """Every estimate in an answer, each with its name."""
    if isinstance(answer, Estimate):
        return [answer]
    if isinstance(answer, Mapping) and answer:
        return [replace(each, name=str(name)) for name in answer for each in listed(answer[name])]
    is_list = isinstance(answer, list | tuple)
    if is_list and answer and all(isinstance(each, Estimate) for each in answer):
        return list(answer)  # type: ignore[arg-type]
    raise ContractError(
        f"the method returned {type(answer).__name__}; "
        "return edusim.Estimate(value, se), or a dict of them by name.",
        "wrong type",
    )


def only_estimate(answer: Answer) -> Estimate:
    """The answer of an estimator that another one wraps."""
    estimate, *more = listed(answer)
    if more:
        raise ContractError("a wrapped estimator must give a single estimate.")
    return estimate


def _finite(name: str, number: float) -> float:
    try:
        if math.isfinite(number):
            return float(number)
    except TypeError:
        raise ContractError(f"the {name} must be a number, not {type(number).__name__}.") from None
    raise ContractError(f"the {name} is not finite ({number}).")
