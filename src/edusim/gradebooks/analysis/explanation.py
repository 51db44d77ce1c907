"""What the Added Value model of a real class looks like."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.groups import without_gaps
from edusim.effects.numerics.ordering import is_reversed, standard_order, steady_folds
from edusim.predictors.crossfit import out_of_fold
from edusim.predictors.predictor import Fitted, Predictor
from edusim.predictors.symbolic.ensemble import Ensemble

_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A model of the outcome from the priors, fitted to the whole class."""

    names: list[str]
    """The names of the model's columns: the priors, and then those that mark their gaps."""
    model: Fitted
    predicted: Floats
    added: Floats
    """Each student's outcome less its prediction."""
    r_squared: float
    """The share of the variance that it explains out of fold."""

    @classmethod
    def of(cls, cohort: Cohort, predictor: Predictor, rng: Generator) -> Self:
        """Fit a `predictor` to a `cohort`, with random numbers from `rng`."""
        prior = without_gaps(cohort.prior)
        outcome = cohort.outcome
        model = predictor.fit(prior, outcome, rng)
        first = cohort.treated ^ is_reversed(cohort)
        order = standard_order(cohort, first[None])
        fold = steady_folds(cohort.take(order), first[order], _FOLDS, splits=1, rng=rng)
        errors = outcome[order] - out_of_fold(predictor, prior[order], outcome[order], fold, rng)
        predicted = model.predict(prior)
        with_gaps = compress(cohort.prior_names, np.isnan(cohort.prior.sum(axis=0)))
        return cls(
            names=[*cohort.prior_names, *(f"lacks {name}" for name in with_gaps)],
            model=model,
            predicted=predicted,
            added=outcome - predicted,
            r_squared=1 - np.mean(errors**2) / outcome.var(),
        )

    @property
    def ensemble(self) -> Ensemble | None:
        """The model, if it is made of formulas."""
        return self.model if isinstance(self.model, Ensemble) else None

    @property
    def formulas(self) -> pd.DataFrame:
        """The members of a symbolic ensemble, the knee first. Other predictors have none."""
        if self.ensemble is None:
            return pd.DataFrame()
        return pd.DataFrame(self.ensemble.described(self.ensemble.members, self.names))

    @property
    def importance(self) -> pd.Series:
        """Each prior's share in what moves a symbolic ensemble's prediction, the largest first."""
        if self.ensemble is None:
            return pd.Series()
        return pd.Series(self.ensemble.importance(), self.names).sort_values(ascending=False)
