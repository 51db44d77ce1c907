"""IPW's chances are those of maximum likelihood, wherever that has an answer."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import make, rng
from scipy.special import expit

from edusim.effects.cohort import Cohort
from edusim.effects.numerics.propensity import fitted_chance


def small_class(seed):
    random = rng(seed)
    x = random.normal(size=(120, 3))
    treated = random.random(120) < expit(x @ [1, -0.5, 0.5])
    return x, treated, x[:, 0] + random.normal(size=120)


@pytest.mark.parametrize("blocks", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_ipw_matches_statsmodels_in_a_small_class(seed, blocks):
    x, treated, outcome = small_class(seed)
    block = np.arange(120) % blocks
    design = np.column_stack([x, np.eye(blocks)[block]])
    chance = sm.Logit(treated * 1.0, design).fit(disp=0).predict()
    weights = 1 / np.where(treated, chance, 1 - chance)
    expected = sm.WLS(outcome, sm.add_constant(treated * 1.0), weights).fit().params[1]
    cohort = Cohort(
        outcome=outcome,
        treated=treated,
        prior=x,
        prior_names=("a", "b", "c"),
        block=block if blocks > 1 else None,
    )
    assert make("estimator", "ipw")(cohort, rng()).value == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("block", [None, np.arange(120) % 4])
def test_only_separation_brings_the_penalty(block):
    x, treated, _ = small_class(0)
    redundant = np.column_stack([x, x[:, 0] - x[:, 1], np.ones(120)])
    likeliest = fitted_chance(x, treated, block, shrink=False)
    assert fitted_chance(redundant, treated, block, shrink=False) == pytest.approx(likeliest)

    only_treated_have_it = np.column_stack([x, treated & (np.arange(120) < 10)])
    for prior, group in [(x, x[:, 0] > 0), (only_treated_have_it, treated)]:
        penalised = fitted_chance(prior, group, block)
        assert fitted_chance(prior, group, block, shrink=False) == pytest.approx(penalised)
