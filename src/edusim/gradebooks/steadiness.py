"""Enough random splits that the seed hardly moves an estimate on real data."""

import numpy as np

from edusim.core.components import is_plug_in
from edusim.effects.cohort import Cohort
from edusim.effects.estimator import Estimator

_SPLITS_TIMES_UNITS = 15_000
"""As a share of the standard error, the variance from one split falls as a class grows."""
_BUDGET = 100_000
"""The most splits × students, which takes a second or two."""
_PRIORS_THAT_DOUBLE_WORK = 32
_MOST_SPLITS = 1000


def steadied(method: Estimator, cohort: Cohort) -> Estimator:
    """The `method` with as many splits as a `cohort` needs, unless the user has set them.

    A slow predictor could not afford them, and keeps its few.
    """
    parameters = dict(method)
    if inner := method.traits.wraps:
        return method.model_copy(update={inner: steadied(parameters[inner], cohort)})
    if not takes_splits(method) or "splits" in method.model_fields_set:
        return method
    if not parameters["predictor"].is_quick:
        return method
    return method.model_copy(update={"splits": max(parameters["splits"], _splits(cohort))})


def takes_splits(method: Estimator) -> bool:
    """Whether a `method` is one of ours that averages a predictor over random splits."""
    return {"splits", "predictor"} <= dict(method).keys() and not is_plug_in(method)


def _splits(cohort: Cohort) -> int:
    units = len(cohort) if cohort.cluster is None else len(np.unique(cohort.cluster))
    experiments = 1 if cohort.experiment is None else len(np.unique(cohort.experiment))
    needed = _SPLITS_TIMES_UNITS * experiments / units
    work = len(cohort) * (1 + (len(cohort.prior_names) / _PRIORS_THAT_DOUBLE_WORK) ** 2)
    return int(min(needed, _BUDGET / work, _MOST_SPLITS))
