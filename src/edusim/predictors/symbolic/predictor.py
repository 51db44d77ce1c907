"""Symbolic regression as a predictor."""

import math

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.ensemble import Ensemble, Model
from edusim.predictors.symbolic.evolution import Generation, evolve
from edusim.predictors.symbolic.factors import Factors
from edusim.predictors.symbolic.models import (
    promising_terms,
    votes_of_members,
    within_reach,
    written_models,
)
from edusim.predictors.symbolic.refit import refitted

_FEWEST_SEARCHED = 2000
"""Each half of a class needs more students than this, if it is to choose the other's terms."""
_MOST_SEARCHED = 5000
_SPLITS_PER_SEARCH = 3
_TARGETS_PER_SEARCH = 4
"""These share their terms, and a fit's time grows with the cube of the terms."""


class Symbolic(Predictor):
    """Search quickly for a few short formulas that fit, and predict by their median.

    This is called symbolic regression.
    """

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

    def predict_folds(
        self, x: Floats, targets: Floats, fold: Codes, learn_from: Flags, rng: Generator
    ) -> Floats | None:
        """A large class needs far fewer searches than it has fits.

        Each half of the class gets the terms that a search of the other half chose, so no outcome
        reaches its own prediction. Their coefficients are fitted to every training set of `fold`.
        """
        rounds = np.array_split(fold, math.ceil(len(fold) / _SPLITS_PER_SEARCH))
        # Halves that follow from the folds keep each cluster whole.
        halves = [(own, own.sum(axis=0) % 2 == side) for own in rounds for side in (0, 1)]
        if any((learn_from & half).sum() <= _FEWEST_SEARCHED for _, half in halves):
            return None
        x = within_reach(np.asfortranarray(x))
        total = np.zeros(targets.shape)
        for splits, half in halves:
            rows = np.flatnonzero(learn_from & ~half)
            rows = rng.choice(rows, min(len(rows), _MOST_SEARCHED), replace=False)
            for start in range(0, len(targets), _TARGETS_PER_SEARCH):
                some = slice(start, start + _TARGETS_PER_SEARCH)
                total[some] += half * self._refitted(x, targets[some], rows, splits, learn_from)
        return total / len(fold)

    def _refitted(
        self, x: Floats, targets: Floats, searched: Codes, fold: Codes, learn_from: Flags
    ) -> Floats:
        """Predictions, summed over the splits, from the terms that the `searched` rows choose."""
        known = targets[:, searched]
        terms = promising_terms(*self._evolve(x[searched], known), self.members, x)
        centre, scale = (each[:, None] for each in centre_and_scale(known.T))
        summed = refitted(terms, (targets - centre) / scale, fold, learn_from)
        return len(fold) * centre + scale * summed

    def _search(self, x: Floats, y: Floats) -> list[Model]:
        return written_models(*self._evolve(x, y[None]))

    def _evolve(self, x: Floats, targets: Floats) -> tuple[Factors, list[Generation]]:
        everyone = np.ones((1, len(x)), bool)
        return evolve(x, targets, everyone, self.generations, self.patience)
