"""What the Added Value model of a real class looks like."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import without_gaps
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.ensemble import Ensemble


@dataclass(frozen=True)
class Explanation:
    names: list[str]
    model: Any
    predicted: Floats
    added: Floats
    r_squared: float
    """Out of fold."""

    @classmethod
    def of(cls, cohort: Cohort, predictor: Predictor, rng: Generator) -> "Explanation":
        prior, exam = without_gaps(cohort.prior), cohort.outcome
        gaps = np.isnan(cohort.prior.sum(axis=0))
        lacking = [
            f"lacks {name}" for name, gap in zip(cohort.prior_names, gaps, strict=True) if gap
        ]
        model = predictor.fit(prior, exam, rng)
        fold = deal_folds(cohort.treated, cohort.cluster, 10, rng)
        missed = exam - out_of_fold(predictor, prior, exam, fold, rng)
        predicted, r_squared = model.predict(prior), 1 - np.mean(missed**2) / exam.var()
        return cls([*cohort.prior_names, *lacking], model, predicted, exam - predicted, r_squared)

    @property
    def ensemble(self) -> Ensemble | None:
        return self.model if isinstance(self.model, Ensemble) else None

    @property
    def formulas(self) -> pd.DataFrame:
        """The members of a symbolic ensemble, the knee first. Other predictors have none."""
        found = self.ensemble
        return pd.DataFrame(found.described(found.members, self.names) if found else {})

    @property
    def importance(self) -> pd.Series:
        shares = pd.Series(self.ensemble.importance(), self.names) if self.ensemble else pd.Series()
        return shares.sort_values(ascending=False)
