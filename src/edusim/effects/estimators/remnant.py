"""Estimators that borrow precision from students outside the experiment: the remnant."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Comparison, compared, without_gaps
from edusim.effects.estimators.robust import compare_means, regress
from edusim.predictors.imputation import impute
from edusim.predictors.predictor import AnyPredictor, Predictor

_FALLBACK = "the prediction is constant, or collinear with the arm: this is the plain difference."
_FEWEST = 4


def predict_from(remnant: Cohort, prior: Floats, predictor: Predictor, rng: Generator) -> Floats:
    """What a model of the remnant expects of other students."""
    remnant = remnant.complete(prior=False)
    if remnant.prior.shape[1] != prior.shape[1] or not prior.shape[1]:
        raise InputError("the remnant needs the experiment's prior columns, and at least one.")
    if len(remnant) < _FEWEST:
        raise InputError(f"the remnant has {len(remnant)} students; a model needs {_FEWEST}.")
    model = predictor.fit(impute(remnant.prior, remnant.prior), remnant.outcome, rng)
    return model.predict(impute(prior, remnant.prior))


class Trial(NamedTuple):
    """A cohort, and its outcomes and predictions in an order that has the treated first."""

    cohort: Cohort
    order: Codes
    outcome: Floats
    predicted: Floats
    arms: tuple[slice, slice]


class FromRemnant(Comparison):
    """Uses the cohort's prediction, or else a model of its remnant that never sees the cohort."""

    predictor: AnyPredictor = named("ridge", "Model fitted to the remnant.")

    def before_splitting(self, cohort: Cohort, rng: Generator) -> Cohort:
        if cohort.prediction is not None:
            return cohort
        if (remnant := cohort.remnant) is None:
            raise InputError("this method needs a remnant (--remnant) or a --prediction.")
        remnant = replace(
            remnant, outcome=remnant.outcomes.get(self.outcome or "", remnant.outcome)
        )
        return replace(cohort, prediction=predict_from(remnant, cohort.prior, self.predictor, rng))

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = self.before_splitting(compared(cohort), rng)
        predicted, treated = np.asarray(cohort.prediction), cohort.treated
        if not np.isfinite(predicted.sum()):
            raise InputError("every student needs a prediction.")
        # With the treated first, each arm is a slice, which costs nothing to take.
        first, second = np.flatnonzero(treated), np.flatnonzero(~treated)
        order, arms = np.concatenate([first, second]), (slice(len(first)), slice(len(first), None))
        trial = Trial(cohort, order, cohort.outcome[order], predicted[order], arms)
        if any(_is_flat(trial.predicted[arm]) for arm in arms):
            return _plain(cohort)
        return self.adjust(trial, rng)

    @abstractmethod
    def adjust(self, trial: Trial, rng: Generator) -> Estimate: ...


class Rebar(FromRemnant):
    """Compare the arms on what a model of the remnant failed to predict.

    The model never sees the experiment, so a poor one costs precision but adds no bias. It helps
    only where the outcome's slope on the prediction exceeds ½.
    """

    def adjust(self, trial: Trial, rng: Generator) -> Estimate:
        cohort = trial.cohort
        return compare_means(
            cohort.outcome - np.asarray(cohort.prediction), cohort.treated, cohort.cluster
        )


class Reloop(FromRemnant):
    """Impute each student's two outcomes from a line on the remnant's prediction, fitted to others.

    It learns how far to trust the prediction, so a poor one costs almost nothing. It is for
    experiments that randomise students one by one (Gagnon-Bartsch et al. 2023).
    """

    def adjust(self, trial: Trial, rng: Generator) -> Estimate:
        cohort, treated = trial.cohort, trial.cohort.treated
        if (fewest := min(len(trial.outcome[arm]) for arm in trial.arms)) < _FEWEST:
            raise InputError(f"an arm has {fewest} students; ReLOOP needs {_FEWEST} in each.")
        if cohort.cluster is not None:
            centred = cohort.prediction - trial.predicted.mean()
            slopes = np.column_stack([centred * treated, centred * ~treated])
            note = "with clusters, this is Lin's estimator on the prediction."
            return replace(regress(cohort.outcome, treated, slopes, cohort.cluster), notes=(note,))
        imputed = [self.impute(trial, arm, rng) for arm in trial.arms]
        probability, notes = _probability(cohort)
        estimate = loop(trial.outcome, trial.arms, imputed[0], imputed[1], probability)
        return replace(estimate, notes=notes) if notes else estimate

    def impute(self, trial: Trial, arm: slice, rng: Generator) -> Floats:
        """Everyone's outcome in one arm, never from their own."""
        return line_without_self(trial.outcome, trial.predicted, arm)


class ReloopPlus(Reloop):
    """ReLOOP, blended in each arm with an out-of-bag forest on the priors and the prediction."""

    trees: int = Field(100, ge=30, le=10_000, description="Trees in each arm's forest.")

    def impute(self, trial: Trial, arm: slice, rng: Generator) -> Floats:
        from sklearn.ensemble import RandomForestRegressor

        x = np.column_stack([without_gaps(trial.cohort.prior)[trial.order], trial.predicted])
        seed = int(rng.integers(2**31))
        forest = RandomForestRegressor(
            self.trees, min_samples_leaf=5, max_features=1 / 3, oob_score=True, random_state=seed
        ).fit(x[arm], trial.outcome[arm])
        grown = forest.predict(x)
        grown[arm] = forest.oob_prediction_
        return blend(trial.outcome, trial.predicted, grown, arm)


def line_without_self(outcome: Floats, predicted: Floats, arm: slice) -> Floats:
    line, _, pull = _line(outcome, predicted, arm)
    line[arm] = outcome[arm] - pull
    return line


def _line(outcome: Floats, predicted: Floats, arm: slice) -> tuple[Floats, Floats, Floats]:
    """An arm's line at every student; in the arm, the scaled predictions and left-out errors."""
    own, y = predicted[arm], outcome[arm]
    centre, mean = own.sum() / len(own), y.sum() / len(y)
    unit = own - centre
    unit /= (length := math.sqrt(unit @ unit))
    slope, room = unit @ y, 1 - 1 / len(y) - unit * unit
    line = (mean - slope / length * centre) + slope / length * predicted
    missed = y - line[arm]
    if room.min() < 1e-9:
        # Without a student who alone differs from the rest, the line is their mean.
        alone = room.argmin()
        missed[alone], room[alone] = y[alone] - mean, 1 - 1 / len(y)
    return line, unit, missed / room


def blend(outcome: Floats, predicted: Floats, forest: Floats, arm: slice) -> Floats:
    """γ·forest + (1 − γ)·line, where each student's γ best fits the arm's other students."""
    line, unit, pull = _line(outcome, predicted, arm)
    missed, apart = (outcome - line)[arm], (forest - line)[arm]
    top, bottom = np.full(len(line), missed @ apart), np.full(len(line), apart @ apart)
    # Leaving i out moves the line at j by −H[i, j]·pull[i], so every sum has a closed form.
    leverage = 1 / len(unit) + unit * unit
    along, own = apart.mean() + unit * (unit @ apart), apart + leverage * pull
    top[arm] += pull * along + pull**2 * leverage - pull * own
    bottom[arm] += 2 * pull * along + pull**2 * leverage - own**2
    line[arm] = outcome[arm] - pull
    return line + np.clip(top / np.maximum(bottom, 1e-300), 0, 1) * (forest - line)


def loop(
    outcome: Floats, arms: tuple[slice, slice], if_treated: Floats, if_control: Floats, p: float
) -> Estimate:
    """The leave-one-out potential outcomes estimator (Wu and Gagnon-Bartsch 2018)."""
    gaps = outcome - (1 - p) * if_treated - p * if_control
    value = (gaps[arms[0]].sum() / p - gaps[arms[1]].sum() / (1 - p)) / len(outcome)
    first, second = outcome[arms[0]] - if_treated[arms[0]], outcome[arms[1]] - if_control[arms[1]]
    errors = (
        (1 - p) / p * (first @ first) / len(first),
        p / (1 - p) * (second @ second) / len(second),
    )
    se = (math.sqrt(errors[0]) + math.sqrt(errors[1])) / math.sqrt(len(outcome))
    if se <= 1e-13 * math.sqrt(outcome @ outcome / len(outcome)):
        raise InputError("the outcome is constant in each arm, or an exact line on the prediction.")
    df = 1 / ((1 - p) ** 2 / (len(first) - 2) + p**2 / (len(second) - 2))
    return Estimate(float(value), se, df)


def _probability(cohort: Cohort) -> tuple[float, tuple[str, ...]]:
    """The design's, unless the split denies it, as where one arm lost more students."""
    share = np.count_nonzero(cohort.treated) / len(cohort)
    if cohort.probability is None:
        return share, ()
    low, high = cohort.probability.min(), cohort.probability.max()
    if not 0 < low == high < 1:
        raise InputError("ReLOOP needs one probability of treatment, between 0 and 1, for all.")
    if (share - low) ** 2 * len(cohort) > 3.5**2 * low * (1 - low):
        return share, (f"the share treated, {share:.3g}, stands in for the probability {low:g}.",)
    return float(low), ()


def _is_flat(values: Floats) -> bool:
    low, high = values.min(), values.max()
    return bool(high - low <= 1e-10 * max(abs(low), abs(high)))


def _plain(cohort: Cohort) -> Estimate:
    return replace(
        compare_means(cohort.outcome, cohort.treated, cohort.cluster), notes=(_FALLBACK,)
    )
