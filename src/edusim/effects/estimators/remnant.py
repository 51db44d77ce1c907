"""Estimators that borrow precision from students outside the experiment: the remnant."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Comparison
from edusim.effects.estimators.regression import lin
from edusim.effects.numerics.blocks import comparable
from edusim.effects.numerics.groups import compare_groups, compared, smaller_group, without_gaps
from edusim.effects.numerics.leave_one_out import blend, line_without_self, loop
from edusim.predictors.imputation import impute
from edusim.predictors.predictor import AnyPredictor, Predictor, draw_seed

_FALLBACK = "the prediction is constant, or collinear with the arm: this is the plain difference."
_FEWEST = 4
"""The fewest students to whom a model or a line is fitted."""
_UNLIKELY_Z = 3.5
"""A split this many standard errors from the design's probability did not come from it."""


def predict_from(remnant: Cohort, prior: Floats, predictor: Predictor, rng: Generator) -> Floats:
    """What a `predictor`, fitted to a `remnant` with `rng`, expects of students with a `prior`."""
    remnant = remnant.complete(prior=False)
    if remnant.prior.shape[1] != prior.shape[1] or not prior.shape[1]:
        raise InputError("the remnant needs the experiment's prior columns, and at least one.")
    if len(remnant) < _FEWEST:
        raise InputError(f"the remnant has {len(remnant)} students; a model needs {_FEWEST}.")
    model = predictor.fit(impute(remnant.prior, remnant.prior), remnant.outcome, rng)
    return model.predict(impute(prior, remnant.prior))


@dataclass(kw_only=True, slots=True)
class ByArm:
    """A cohort, and its outcomes and predictions in an order that has the treated first."""

    cohort: Cohort
    order: Codes
    outcome: Floats
    predicted: Floats
    arms: tuple[slice, slice]
    """The treated, and the controls."""

    @classmethod
    def of(cls, cohort: Cohort) -> "ByArm":
        """Sort a `cohort` that has predictions."""
        treated = np.flatnonzero(cohort.treated)
        order = np.concatenate([treated, np.flatnonzero(~cohort.treated)])
        return cls(
            cohort=cohort,
            order=order,
            outcome=cohort.outcome[order],
            predicted=np.asarray(cohort.prediction)[order],
            arms=(slice(len(treated)), slice(len(treated), None)),
        )


class FromRemnant(Comparison):
    """Uses the cohort's prediction, or else a model of its remnant that never sees the cohort."""

    predictor: AnyPredictor = named("ridge", "Model fitted to the remnant.")

    def before_splitting(self, cohort: Cohort, rng: Generator) -> Cohort:
        """The `cohort` with a prediction for each student. Fitting the model may use `rng`."""
        if cohort.prediction is not None:
            return cohort
        remnant = cohort.remnant
        if remnant is None:
            raise InputError(
                "this method needs a remnant, or a prediction for each student.",
                "needs option",
                option="remnant",
            )
        outcome = remnant.outcomes.get(self.outcome or "", remnant.outcome)
        remnant = replace(remnant, outcome=outcome)
        return replace(cohort, prediction=predict_from(remnant, cohort.prior, self.predictor, rng))

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = self.before_splitting(compared(cohort), rng)
        trial = ByArm.of(cohort)
        if not np.isfinite(trial.predicted.sum()):
            raise InputError("every student needs a prediction.")
        if any(_is_flat(trial.predicted[arm]) for arm in trial.arms):
            plain = compare_groups(cohort.outcome, cohort)
            return replace(plain, notes=(_FALLBACK,))
        return self.adjust(trial, rng)

    @abstractmethod
    def adjust(self, trial: ByArm, rng: Generator) -> Estimate:
        """The estimate from a `trial` whose predictions vary in each arm. It may use `rng`."""


class Rebar(FromRemnant):
    """Compare the groups on how far they score above a prediction learned from outside students.

    Those students are the remnant. The model never sees the experiment, so a poor one costs
    precision but adds no bias. It helps only where the outcome's slope on the prediction exceeds ½.
    """

    def adjust(self, trial: ByArm, rng: Generator) -> Estimate:
        cohort = trial.cohort
        residuals = cohort.outcome - np.asarray(cohort.prediction)
        return compare_groups(residuals, cohort)


class Reloop(FromRemnant):
    """Adjust for a prediction learned from outside students, as far as it proves to be right.

    It imputes each student's two outcomes from a line on the remnant's prediction, fitted to
    others. It learns how far to trust the prediction, so a poor one costs almost nothing. It is for
    experiments that randomise students one by one (Gagnon-Bartsch et al. 2023). With clusters or
    blocks it is Lin's estimator on the prediction, and with no remnant at all, on the priors.
    """

    def before_splitting(self, cohort: Cohort, rng: Generator) -> Cohort:
        return cohort if _has_only_priors(cohort) else super().before_splitting(cohort, rng)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        if not _has_only_priors(cohort):
            return super().compare(cohort, rng)
        cohort = comparable(compared(cohort))
        note = "with no remnant or prediction, this is Lin's estimator on the priors."
        return replace(lin(cohort, without_gaps(cohort.prior)), notes=(note,))

    def adjust(self, trial: ByArm, rng: Generator) -> Estimate:
        cohort = trial.cohort
        if (fewest := smaller_group(cohort.treated)) < _FEWEST:
            raise InputError(f"an arm has {fewest} students; ReLOOP needs {_FEWEST} in each.")
        if cohort.cluster is not None or cohort.block is not None:
            # Leaving one student out respects neither. In a large trial the two estimators agree.
            cohort = comparable(cohort)
            note = "with clusters or blocks, this is Lin's estimator on the prediction."
            return replace(lin(cohort, np.asarray(cohort.prediction)[:, None]), notes=(note,))
        if_treated, if_control = (self.impute(trial, arm, rng) for arm in trial.arms)
        probability, notes = _probability(cohort)
        estimate = loop(trial.outcome, trial.arms, if_treated, if_control, probability)
        return replace(estimate, notes=notes) if notes else estimate

    def impute(self, trial: ByArm, arm: slice, rng: Generator) -> Floats:
        """Everyone's outcome in one `arm` of a `trial`, never from their own. It may use `rng`."""
        return line_without_self(trial.outcome, trial.predicted, arm)


class ReloopPlus(Reloop):
    """Adjust for a prediction learned from outside students, and for earlier grades too.

    It is ReLOOP, blended in each arm with an out-of-bag forest on the priors and the prediction.
    """

    trees: int = Field(100, ge=30, le=10_000, description="Trees in each arm's forest.")

    def impute(self, trial: ByArm, arm: slice, rng: Generator) -> Floats:
        from sklearn.ensemble import RandomForestRegressor

        x = np.column_stack([without_gaps(trial.cohort.prior)[trial.order], trial.predicted])
        forest = RandomForestRegressor(
            n_estimators=self.trees,
            min_samples_leaf=5,
            max_features=1 / 3,
            oob_score=True,
            random_state=draw_seed(rng),
        )
        forest.fit(x[arm], trial.outcome[arm])
        by_forest = forest.predict(x)
        by_forest[arm] = forest.oob_prediction_
        return blend(trial.outcome, trial.predicted, by_forest, arm)


def _has_only_priors(cohort: Cohort) -> bool:
    return cohort.prediction is None and cohort.remnant is None and bool(cohort.prior_names)


def _probability(cohort: Cohort) -> tuple[float, tuple[str, ...]]:
    """The probability of treatment, and any note on it.

    It is the design's, unless the split denies it, as where one arm lost more students.
    """
    share = np.count_nonzero(cohort.treated) / len(cohort)
    if cohort.probability is None:
        return share, ()
    planned = float(cohort.probability.min())
    if planned != cohort.probability.max() or not 0 < planned < 1:
        raise InputError("ReLOOP needs one probability of treatment, between 0 and 1, for all.")
    if (share - planned) ** 2 * len(cohort) > _UNLIKELY_Z**2 * planned * (1 - planned):
        note = f"the share treated, {share:.3g}, stands in for the probability {planned:g}."
        return share, (note,)
    return planned, ()


def _is_flat(values: Floats) -> bool:
    """Whether values differ only by rounding."""
    low, high = values.min(), values.max()
    return bool(high - low <= 1e-10 * max(abs(low), abs(high)))
