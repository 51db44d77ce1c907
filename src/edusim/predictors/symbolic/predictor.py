"""Symbolic regression as a predictor."""

from functools import partial

from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.ensemble import Ensemble
from edusim.predictors.symbolic.evolution import evolve


class Symbolic(Predictor):
    """Fast symbolic regression: the median of a few short formulas."""

    generations: int = Field(6, ge=1, le=200, description="Most generations to evolve.")
    patience: int = Field(1, ge=1, description="Stop after this many generations without gain.")
    members: int = Field(5, ge=1, description="Most models in the ensemble.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Ensemble:
        search = partial(evolve, generations=self.generations, patience=self.patience)
        return Ensemble(search, x, y, rng, self.members)
