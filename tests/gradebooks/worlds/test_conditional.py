import numpy as np
import pytest
from helpers import rng
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.gradebooks.worlds.conditional import Curve, Marginal, Scatter
from edusim.gradebooks.worlds.seats import shared_share


def test_the_scatter_makes_up_the_variance_that_a_shrunken_curve_lacks():
    x, noise = rng().normal(size=(2, 30))  # so few that all are each other's neighbours
    y = 3 * x + noise
    scatter = Scatter.of(x, y)
    drawn = scatter.at(np.zeros(3000), ndtri(even_shares(3000)))
    assert drawn.var() == pytest.approx(y.var() - x.var(), rel=0.03)
    assert (np.diff(drawn) > 0).all()


def test_the_scatter_is_that_of_like_students():
    x, noise = rng().normal(size=(2, 2000))
    scatter = Scatter.of(x, x + np.where(x > 0, 2, 0.2) * noise)
    low, high = (scatter.at(np.full(2000, place), noise).std() for place in (-1, 1))
    assert high > 5 * low


def test_a_curve_takes_the_terms_that_are_there_and_no_others():
    x = rng().normal(size=(400, 3))
    straight = x.sum(axis=1) + 0.3 * rng(1).normal(size=400)
    assert Curve.of(x, straight).terms == []
    bent = Curve.of(x, straight + x[:, 0] * x[:, 2])
    assert [sorted(term) for term in bent.terms] == [[0, 2]]
    assert bent.at(np.array([[1.0, 0, 2]])) == pytest.approx(5, abs=0.2)


def test_a_marginal_keeps_letters_and_spreads_other_values_halfway_to_the_next():
    assert Marginal.of(np.array([4.0, 0, 4, 3])).at(even_shares(4)).tolist() == [0, 3, 4, 4]
    spread = Marginal.of(np.pi * np.array([0, 1, 5]))
    assert spread.at(np.array([0, 1 / 3 + 1e-9, 0.5, 1])) / np.pi == pytest.approx([0, 0.5, 1, 5])


def test_the_share_that_classmates_have_in_common():
    section = np.repeat(np.arange(3000), 4)
    values = rng().normal(size=3000)[section] + 2 * rng(1).normal(size=12_000)
    assert shared_share(values, section) == pytest.approx(0.2, abs=0.035)  # its error is 0.01
