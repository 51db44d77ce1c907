"""Symbolic regression as a predictor."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.ensemble import Ensemble, Model
from edusim.predictors.symbolic.evolution import evolve
from edusim.predictors.symbolic.models import votes_of_members, within_reach, written_models


class Symbolic(Predictor):
    """Fast symbolic regression: the median of a few short formulas."""

    is_quick = True

    generations: int = Field(6, ge=1, le=200, description="Most generations to evolve.")
    patience: int = Field(1, ge=1, description="Stop after this many generations without gain.")
    members: int = Field(5, ge=1, description="Most models in the ensemble.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Ensemble:
        return Ensemble(self._search, x, y, self.members)

    def predict_held_out(
        self, x: Floats, targets: Floats, training: Flags, held_out: Flags, rng: Generator
    ) -> Floats:
        factors, met = evolve(within_reach(x), targets, training, self.generations, self.patience)
        wanted = np.repeat(held_out, len(targets), axis=0)
        return votes_of_members(factors, met, self.members, wanted).reshape(
            len(training), *targets.shape
        )

    def _search(self, x: Floats, y: Floats) -> list[Model]:
        everyone = np.ones((1, len(y)), bool)
        return written_models(*evolve(x, y[None], everyone, self.generations, self.patience))
