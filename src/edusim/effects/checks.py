"""The likely mistakes in an estimator or a world. Each check raises, or says what held."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import lend
from edusim.core.components import Settings
from edusim.core.errors import ContractError
from edusim.core.streams import method_stream
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, listed
from edusim.effects.estimator import Estimator
from edusim.effects.truth import Truth

LARGE_EFFECT = {"kind": "course", "students": 120, "effect": 2.0, "points": {"mean": 40, "sd": 10}}
"""A randomised course in which any estimator should see a gain."""


def leaves_data_alone(method: Estimator, cohort: Cohort) -> str:
    """Some of NumPy's functions write even to a read-only array."""
    lent = lend(cohort)
    method(lent, method_stream(0, 0, "check"))
    for name, column in lent.columns().items():
        if column.tobytes() != cohort.columns()[name].tobytes():
            raise ContractError(f"it changed the cohort's {name}. Copy an array first.")
    return "It leaves its data alone."


def is_sensible(method: Estimator, cohorts: list[Cohort]) -> str:
    """On draws of `LARGE_EFFECT`."""
    estimates = [_first_estimate(method, each, k) for k, each in enumerate(cohorts)]
    values = np.array([each.value for each in estimates])
    if (values < 0).all():
        raise ContractError("it finds harm where there is a large gain. Is it control − treated?")
    if se := estimates[0].se:
        tenfold = replace(cohorts[0], outcome=10 * cohorts[0].outcome, prior=10 * cohorts[0].prior)
        if (_first_estimate(method, tenfold, 0).se or 0) > 50 * se:
            raise ContractError("its se grows with the square of the scale. Is it a variance?")
        if np.mean([each.se or 0 for each in estimates]) > 4 * values.std():
            raise ContractError(
                "its se is over four times the spread of its estimates. Is it an SD, not yet "
                "divided by the root of the group's size?"
            )
    return "Its sign is right, and its standard error is of a plausible size."


def _first_estimate(method: Estimator, cohort: Cohort, replicate: int) -> Estimate:
    return listed(method(lend(cohort), method_stream(0, replicate, "check")))[0]


def agrees_with_truth(cohort: Cohort, truth: Truth) -> str:
    """Each outcome must be the potential outcome of that student's own arm."""
    seen = ~np.isnan(cohort.outcome)
    expected = truth.untreated + truth.added(cohort)
    if not truth.spills_over and not np.allclose(cohort.outcome[seen], expected[seen]):
        raise ContractError(
            "the outcomes are not the potential outcomes of each student's arm. Truth takes "
            "(untreated, treated), in that order."
        )
    return "Its outcomes agree with its truth."


def has_no_effect(truth: Truth, settings: Settings) -> str:
    """On a draw under the world's own settings for no effect."""
    if not all(
        np.allclose(each, truth.untreated) for each in [truth.treated, *truth.arms.values()]
    ):
        raise ContractError(f"with its no_effect() settings, {settings}, there is an effect.")
    return "Its no-effect settings give no effect."
