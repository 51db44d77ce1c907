"""How the groups differed before the course."""

from typing import NamedTuple

import numpy as np
import pandas as pd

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


def widest_gap(cohort: Cohort) -> Gap:
    """The prior in which the groups of a `cohort` differ most. It must have one."""
    cohort = compared(cohort)
    prior = pd.DataFrame(cohort.prior)
    if cohort.experiment is not None:
        terms = prior.groupby(cohort.experiment)
        prior = (prior - terms.transform("mean")) / terms.transform("std", ddof=0)
    treated = prior[cohort.treated]
    control = prior[~cohort.treated]
    spreads = np.sqrt((treated.var(ddof=0) + control.var(ddof=0)) / 2)
    means = (each.mean().fillna(0) for each in (treated, control))
    gaps = map(Gap, cohort.prior_names, *means, np.where(spreads > 0, spreads, np.inf))
    return max(gaps, key=lambda gap: gap.size)
