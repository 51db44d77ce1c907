"""Partial pooling of estimates y with variances v, whose true effects are normal with SD τ."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri

from edusim.core.arrays import Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.effects.estimate import Estimate

_ZERO = "τ is estimated as zero: the estimates differ no more than their errors explain."
_FEW = "So few studies say little of all such studies, so the overall interval is wide."
_PRIOR_REACH = {2: 6.0, 3: 3.5, 4: 2.2}
"""For so few studies, the prior's scale over their spread: enough to cover μ however large τ is."""


@dataclass(frozen=True)
class Pool:
    studies: list[Estimate]
    overall: Estimate
    tau: float
    """The SD of true effects: its estimate, or its posterior median."""

    @property
    def notes(self) -> tuple[str, ...]:
        if any(note.startswith(_ZERO) for note in self.overall.notes) or not self.tau:
            return self.overall.notes
        return (f"True effects vary with an SD, τ, of about {self.tau:.3g}.", *self.overall.notes)


class Pooling(Parameters):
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
        if len(estimates) < 2:
            raise InputError("pooling needs at least two studies, and this has one.")
        # In units of a typical error, so that no tolerance depends on the user's units.
        unit = float(np.median(errors))
        y, v = estimates / unit, (errors / unit) ** 2
        if self.pooling == "bayes":
            return _bayes(y, v, unit, self.tau_scale, alpha)
        spread = {"reml": _reml, "dl": _dersimonian_laird}.get(self.pooling, lambda *_: 0.0)(y, v)
        means, variances, _ = _given(y, v, np.array([spread]))
        found = [
            Estimate(unit * m, unit * s) for m, s in zip(means[0], variances[0] ** 0.5, strict=True)
        ]
        if self.pooling == "none":
            found[:-1] = map(Estimate, estimates, errors)
        elif self.pooling != "complete":
            # Knapp and Hartung's correction, truncated so that it never narrows the interval.
            excess = max(1.0, ((y - means[0, -1]) ** 2 / (v + spread)).sum() / (len(y) - 1))
            se, notes = unit * math.sqrt(excess * variances[0, -1]), (_ZERO,) * int(spread == 0)
            found[-1] = Estimate(found[-1].value, se, len(y) - 1, notes=notes)
        return Pool(found[:-1], found[-1], unit * math.sqrt(spread))


def _given(y: Floats, v: Floats, spreads: Floats) -> tuple[Floats, Floats, Floats]:
    """For each τ²: the means and variances of each effect, μ last, and the log-likelihood."""
    weights = 1 / (v + spreads[:, None])
    variance = 1 / weights.sum(axis=1, keepdims=True)
    mean, shrink = weights @ y[:, None] * variance, v * weights
    misfit = (weights * (y - mean) ** 2 - np.log(weights)).sum(axis=1)
    means = np.hstack([y + shrink * (mean - y), mean])
    variances = np.hstack([shrink * (spreads[:, None] + shrink * variance), variance])
    return means, variances, (np.log(variance[:, 0]) - misfit) / 2


def _dersimonian_laird(y: Floats, v: Floats) -> float:
    w = 1 / v
    q = w @ (y - w @ y / w.sum()) ** 2
    return max(0.0, float((q - len(y) + 1) / (w.sum() - w @ w / w.sum())))


def _reml(y: Floats, v: Floats) -> float:
    from scipy.optimize import brentq

    def slope(spread: float) -> float:
        w = 1 / (v + spread)
        return float(w**2 @ (y - w @ y / w.sum()) ** 2 - w.sum() + w @ w / w.sum())

    # The likelihood can have two peaks, so a grid finds the higher before it is bracketed.
    grid = np.append(0, np.geomspace(v.min() / 100, 10 * (np.ptp(y) ** 2 + v.max()), 80))
    best = int(_given(y, v, grid)[2].argmax())
    low, high = grid[max(best - 1, 0)], grid[best + 1]
    return (
        float(brentq(slope, low, high, xtol=1e-14)) if slope(low) > 0 > slope(high) else grid[best]
    )


def _bayes(y: Floats, v: Floats, unit: float, tau_scale: float | None, alpha: float) -> Pool:
    count, reach = len(y), math.sqrt(y.var(ddof=1) + v.mean())
    # With a flat prior, fewer than five studies leave μ without a finite variance.
    scale = (
        tau_scale / unit if tau_scale else reach * _PRIOR_REACH[count] if count < 5 else math.inf
    )
    # The midpoint rule in t, with τ = a·sinh t, converges exponentially and reaches far tails.
    a, step = min(math.sqrt(v.min()), scale) / 2, min(0.2, 0.6 / math.sqrt(count))
    t = np.arange(step / 2, math.asinh(min(8 * scale, reach * 10 ** (1 + 20 / count)) / a), step)
    taus = a * np.sinh(t)
    means, variances, likelihood = _given(y, v, taus**2)
    density = likelihood - (taus / scale) ** 2 / 2
    weights = np.exp(density - density.max()) * np.cosh(t)
    weights /= weights.sum()
    median = np.interp(0.5, np.cumsum(np.append(0, weights)), np.append(0, t + step / 2))

    centre = weights @ means
    sd = np.sqrt(weights @ (variances + (means - centre) ** 2))
    matters = weights > 1e-9
    mixture = weights[matters], means[matters], np.sqrt(variances[matters])
    low, high = _quantiles(*mixture, np.array([alpha / 2, 1 - alpha / 2]), centre, sd)
    below = mixture[0] @ ndtr(-mixture[1] / mixture[2])
    p = np.clip(2 * np.minimum(below, mixture[0].sum() - below), 0, 1)
    rows = np.column_stack([unit * centre, unit * sd, unit * low, unit * high, p]).tolist()
    zero = (f"{_ZERO} The intervals allow for a larger one.",) * int(density.argmax() == 0)
    notes = [()] * count + [zero + (_FEW,) * (count < 5)]
    found = [
        Estimate(value, se, low=low, high=high, p=p, notes=note)
        for (value, se, low, high, p), note in zip(rows, notes, strict=True)
    ]
    return Pool(found[:-1], found[-1], unit * a * math.sinh(median))


def _quantiles(
    weights: Floats, means: Floats, sds: Floats, levels: Floats, centre: Floats, sd: Floats
) -> Floats:
    """Of each column's mixture of normals: Newton's method, which bisects when it would stray."""
    levels = levels[:, None]
    # By Chebyshev's inequality the quantiles lie within these.
    low, high = centre - sd / np.sqrt(levels), centre + sd / np.sqrt(1 - levels)
    at = centre + sd * ndtri(levels)
    for _ in range(60):
        z = (at[:, None] - means) / sds
        excess = weights @ ndtr(z) - levels
        slope = weights @ (np.exp(-z * z / 2) / sds) / math.sqrt(2 * math.pi) + 1e-100
        if (np.abs(excess) < 1e-7 * slope * sd).all():
            break
        low, high = np.where(excess < 0, at, low), np.where(excess < 0, high, at)
        newton = at - excess / slope
        at = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
    return at
