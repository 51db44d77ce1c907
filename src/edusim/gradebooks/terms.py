"""A pooled method on a real course's terms."""

import math

import numpy as np
from scipy.special import stdtrit

from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import smaller_group

_FEWEST_IN_A_GROUP = 10
"""Besides one for each prior."""


def is_thin_term(error: InputError, cohort: Cohort) -> bool:
    """Whether a method failed in a term with so few students that it may be left out."""
    if error.kind != "in experiment" or "option" in error.fields:
        return False
    treated = cohort.treated[cohort.experiment == error.fields["number"]]
    return smaller_group(treated) < _FEWEST_IN_A_GROUP + len(cohort.prior_names)


def for_these_students(estimates: list[Estimate], cohort: Cohort) -> Estimate | None:
    """The terms' own estimates, weighted by their students. It is None if none were pooled."""
    alone = [each.unpooled for each in estimates if each.unpooled and each.experiment is not None]
    if len(alone) < 2:
        return None
    students = np.bincount(np.asarray(cohort.experiment))[[each.experiment or 0 for each in alone]]
    shares = students / students.sum()
    variances = (shares * [_error(each, cohort.alpha) for each in alone]) ** 2
    doubt = (variances**2 / [each.df for each in alone]).sum()
    return Estimate(
        value=float(shares @ [each.value for each in alone]),
        se=math.sqrt(variances.sum()),
        df=variances.sum() ** 2 / doubt if doubt else math.inf,  # Satterthwaite's
        target=alone[0].target,
    )


def _error(estimate: Estimate, alpha: float) -> float:
    """From the interval, which every method has."""
    found = estimate.inference(alpha)
    return float((found.high - found.low) / 2 / stdtrit(estimate.df, 1 - alpha / 2))
