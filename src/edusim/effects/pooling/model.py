"""Partial pooling of estimates whose true effects are normal with SD τ."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from edusim.core.arrays import Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.core.limits import MAGNITUDE
from edusim.effects.estimate import Estimate
from edusim.effects.pooling import random_effects

_ZERO = "τ is estimated as zero: the estimates differ no more than their errors explain."
_FEW = "So few studies say little of all such studies, so the overall interval is wide."
_PRIOR_REACH = {2: 6.0, 3: 3.5, 4: 2.2}
"""For so few studies, the prior's scale over their spread: enough to cover μ however large τ is.

A flat prior would leave μ without a finite variance.
"""
_TAU_ESTIMATORS = {"reml": random_effects.reml, "dl": random_effects.dersimonian_laird}


@dataclass(frozen=True, kw_only=True)
class Pool:
    """Each study after pooling, and their mean."""

    studies: list[Estimate]
    overall: Estimate
    tau: float
    """The SD of true effects: its estimate, or its posterior median."""
    effects_vary: bool
    """Whether the likeliest τ is above zero."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of τ and of the overall mean."""
        if not self.effects_vary:
            return self.overall.notes
        return (f"True effects vary with an SD, τ, of about {self.tau:.3g}.", *self.overall.notes)


class _Scaled(NamedTuple):
    """Estimates y and variances v in units of a typical error, so that no tolerance has units."""

    y: Floats
    v: Floats
    unit: float

    @classmethod
    def of(cls, estimates: Floats, errors: Floats) -> "_Scaled":
        unit = float(np.median(errors))
        return cls(estimates / unit, (errors / unit) ** 2, unit)


class Pooling(Parameters):
    """A way to pool estimates."""

    pooling: Literal["bayes", "reml", "dl", "complete", "none"] = Field(
        "bayes",
        description="Integrate over τ; plug in its REML or DerSimonian–Laird estimate; take τ = 0; "
        "or leave each estimate alone.",
    )
    tau_scale: float | None = Field(
        None,
        gt=0,
        description="Scale of a half-normal prior on τ. Default: a flat prior from five studies "
        "up, and for fewer a scale taken from the estimates.",
    )

    @model_validator(mode="after")
    def _prior_is_used(self) -> Self:
        if self.tau_scale and self.pooling != "bayes":
            raise InputError(f"tau_scale sets the prior of bayes, and {self.pooling} has none.")
        return self

    def pool(self, estimates: Floats, errors: Floats, alpha: float) -> Pool:
        """Pool `estimates` whose standard `errors` are known, at the level 1 − `alpha`."""
        if len(estimates) < 2:
            raise InputError(f"pooling needs at least two studies, not {len(estimates)}.")
        scaled = _Scaled.of(estimates, errors)
        if self.pooling == "bayes":
            return _integrated(scaled, self._prior_scale(scaled), alpha)
        if self.pooling in _TAU_ESTIMATORS:
            tau_squared = _TAU_ESTIMATORS[self.pooling](scaled.y, scaled.v)
            return _with_knapp_hartung(scaled, tau_squared)
        complete = _plugged_in(scaled, tau_squared=0.0)
        if self.pooling == "none":
            return replace(complete, studies=list(map(Estimate, estimates, errors)))
        return complete

    def _prior_scale(self, scaled: _Scaled) -> float:
        if self.tau_scale:
            return max(self.tau_scale / scaled.unit, 1 / MAGNITUDE)
        reach = _PRIOR_REACH.get(len(scaled.y), math.inf)
        return random_effects.total_spread(scaled.y, scaled.v) * reach


def _plugged_in(scaled: _Scaled, tau_squared: float) -> Pool:
    """Pool as if τ were known."""
    given = random_effects.given_tau(scaled.y, scaled.v, np.array([tau_squared]))
    values = scaled.unit * given.means[0]
    errors = scaled.unit * np.sqrt(given.variances[0])
    *studies, overall = map(Estimate, values, errors)
    tau = scaled.unit * math.sqrt(tau_squared)
    return Pool(studies=studies, overall=overall, tau=tau, effects_vary=tau > 0)


def _with_knapp_hartung(scaled: _Scaled, tau_squared: float) -> Pool:
    """Pool at an estimate of τ. The mean's interval allows for that, and is never narrowed."""
    pool = _plugged_in(scaled, tau_squared)
    df = len(scaled.y) - 1
    residuals = scaled.y - pool.overall.value / scaled.unit
    excess = max(1.0, (residuals**2 / (scaled.v + tau_squared)).sum() / df)
    overall = Estimate(
        value=pool.overall.value,
        se=(pool.overall.se or 0) * math.sqrt(excess),
        df=df,
        notes=() if pool.effects_vary else (_ZERO,),
    )
    return replace(pool, overall=overall)


def _integrated(scaled: _Scaled, prior_scale: float, alpha: float) -> Pool:
    """Pool over every τ, each weighted by its posterior."""
    posterior = random_effects.Posterior(scaled.y, scaled.v, prior_scale)
    limits = posterior.quantiles(np.array([alpha / 2, 1 - alpha / 2]))
    numbers = scaled.unit * np.vstack([posterior.mean, posterior.sd, limits])
    rows = np.vstack([numbers, posterior.two_sided_p()]).T.tolist()
    *studies, overall = (
        Estimate(value=value, se=se, low=low, high=high, p=p) for value, se, low, high, p in rows
    )
    notes = []
    if posterior.peaks_at_zero:
        notes.append(f"{_ZERO} The intervals allow for a larger one.")
    if len(studies) in _PRIOR_REACH:
        notes.append(_FEW)
    return Pool(
        studies=studies,
        overall=replace(overall, notes=tuple(notes)),
        tau=scaled.unit * posterior.median_tau,
        effects_vary=not posterior.peaks_at_zero,
    )
