import numpy as np
import pytest
import statsmodels.api as sm
from helpers import rng
from scipy import stats

from edusim.core import algebra


def test_least_squares_minds_no_units_and_no_idle_columns():
    x, y = rng().normal(size=(30, 3)), rng(1).normal(size=(30, 2))
    expected = sm.OLS(y, x).fit().params
    units = np.array([1e-9, 1, 1e9])
    assert algebra.least_squares(x * units, y) * units[:, None] == pytest.approx(expected)
    slopes = algebra.least_squares(np.column_stack([x, x[:, 0], np.zeros(30)]), y)
    assert slopes[0] == pytest.approx(expected[0] / 2)
    assert not slopes[-1].any()
    assert algebra.least_squares(x[:, :0], y).shape == (0, 2)


def test_forward_selection_takes_the_best_first_and_stops_without_merit():
    x = rng().normal(size=(200, 5))
    y = x[:, 1] - 3 * x[:, 3] + 0.1 * rng(1).normal(size=200)
    table = np.column_stack([x, x[:, 3], y])

    def merits(left):
        return algebra.correlations_with(left, -1, 1e-9)[:-1] ** 2 - 0.1

    (first, _), (second, left) = algebra.forward_selection(table, merits, 5)
    assert (first in (3, 5), second) == (True, 1)
    assert left[:, -1] == pytest.approx(sm.OLS(y, x[:, [1, 3]]).fit().resid)
    assert len(list(algebra.forward_selection(table, merits, 1))) == 1


def test_correlations_ranks_and_shares():
    x = rng().integers(5, size=(40, 3)).astype(float)
    found = algebra.correlations_with(x - x.mean(axis=0), 1, 0)
    assert found == pytest.approx(np.corrcoef(x.T)[1])
    assert algebra.mid_ranks(x[:, 0]) == pytest.approx(stats.rankdata(x[:, 0]))
    assert algebra.even_shares(2).tolist() == [0.25, 0.75]
