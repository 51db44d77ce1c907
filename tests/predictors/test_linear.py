import numpy as np
import pytest
from helpers import rng
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edusim.effects.numerics.propensity import fitted_chance
from edusim.predictors.linear import ridge


@pytest.mark.parametrize("columns", [3, 60])
def test_ridge_matches_scikit_learn(columns):
    x = rng().normal(5, 3, size=(40, columns))
    y = x[:, 0] + rng(1).normal(0, 3, size=40)
    peer = make_pipeline(StandardScaler(), RidgeCV(40 * np.logspace(-5, 2, 22))).fit(x, y)
    assert ridge(x, y).predict(x + 1) == pytest.approx(peer.predict(x + 1))


@pytest.mark.parametrize("noise", [0, 2])
def test_propensity_matches_scikit_learn_even_when_groups_separate(noise):
    x = rng().normal(5, 3, size=(80, 3))
    treated = x[:, 0] + noise * rng(1).normal(size=80) > 7
    peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(x, treated)
    chance = fitted_chance(x, treated, None)
    assert chance == pytest.approx(peer.predict_proba(x)[:, 1], abs=1e-6)
