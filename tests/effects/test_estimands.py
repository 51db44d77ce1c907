"""Each target's true value, against sums done by hand."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import rng
from sklearn.linear_model import LogisticRegression

from edusim.effects.cohort import Cohort
from edusim.effects.estimands import estimand_of, true_value
from edusim.effects.estimate import Estimate
from edusim.effects.truth import Truth

COHORT = Cohort(np.zeros(4), np.array([1, 1, 0, 0], bool), subgroup=np.array([0, 1, 0, 1]))
TRUTH = Truth(
    untreated=np.zeros(4),
    treated=np.array([1.0, 2, 4, 8]),
    chance=np.array([0.5, 0.9, 0.2, 0.0]),
    complier=np.array([1, 0, 0, 1], bool),
    population={None: 10.0},
)


def value(cohort, truth, **about):
    estimate = Estimate(0.0, 1.0, **about)
    return true_value(estimand_of(estimate, truth), cohort, truth, estimate)


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        ({"target": "everyone"}, 3.75),
        ({"target": "treated"}, 1.5),
        ({"target": "overlap"}, (0.25 + 0.09 * 2 + 0.16 * 4) / 0.5),
        ({"target": "overlap", "subgroup": 0}, (0.25 + 0.16 * 4) / 0.41),
        ({"target": "compliers"}, 4.5),
        ({"target": "contrast"}, 1.5),
        ({"target": "contrast", "groups": tuple(np.eye(4, dtype=bool)[:2])}, -1),
        ({"target": "everyone", "subgroup": 1}, 5),
        ({"target": "treated", "overall": True}, 10 + 1.5 - 3.75),
    ],
)
def test_each_target_weights_students_as_it_says(about, expected):
    assert value(COHORT, TRUTH, **about) == pytest.approx(expected)


def test_without_known_compliers_they_are_the_treated_who_took_it_up():
    cohort = replace(COHORT, received=np.array([0, 1, 1, 0], bool))
    assert value(cohort, replace(TRUTH, complier=None), target="compliers") == 2


def test_overlap_weights_come_from_a_logistic_fit_where_the_world_has_none():
    x, whim = rng().normal(size=(2, 150))
    x = (x - x.mean()) / x.std()
    treated = x + whim > 0.7
    chances = LogisticRegression(tol=1e-10).fit(x[:, None], treated).predict_proba(x[:, None])
    found = value(Cohort(x, treated, x[:, None]), Truth(0 * x, x), target="overlap")
    assert found == pytest.approx(np.average(x, weights=chances.prod(axis=1)), rel=1e-5)
