"""How the groups differed before the course."""

from typing import NamedTuple

import numpy as np

from edusim.effects.cohort import Cohort
from edusim.effects.numerics.groups import compared


class Gap(NamedTuple):
    """The groups' means on one prior. Where there are terms, it is standardised within each."""

    prior: str
    treated: float
    control: float
    spread: float
    """Its SD within the groups."""

    @property
    def size(self) -> float:
        """How far the groups lie apart, in SDs."""
        return abs(self.treated - self.control) / self.spread


def widest_gap(cohort: Cohort) -> Gap | None:
    """The prior in which the groups of a `cohort` differ most, if it has any."""
    cohort = compared(cohort)
    prior = _comparable_priors(cohort)
    treated = prior[cohort.treated]
    control = prior[~cohort.treated]
    spreads = np.ma.sqrt((treated.var(axis=0) + control.var(axis=0)) / 2).filled(0)
    means = (each.mean(axis=0).filled(0) for each in (treated, control))
    gaps = map(Gap, cohort.prior_names, *means, np.where(spreads > 0, spreads, np.inf))
    return max(gaps, key=lambda gap: gap.size, default=None)


def _comparable_priors(cohort: Cohort) -> np.ma.MaskedArray:
    """The priors with gaps masked, standardised within terms, whose tests may differ in scale."""
    prior = np.ma.masked_invalid(cohort.prior)
    if cohort.experiment is None:
        return prior
    for term in np.unique(cohort.experiment):
        rows = cohort.experiment == term
        prior[rows] = (prior[rows] - prior[rows].mean(axis=0)) / prior[rows].std(axis=0)
    return prior
