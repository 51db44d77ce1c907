"""The arithmetic of pooling and of power, against independent answers."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from edusim.effects.pooling.model import Pooling
from edusim.effects.pooling.random_effects import Posterior, dersimonian_laird, given_tau, reml
from edusim.effects.power.search import Point, PowerSearch

Y = np.array([0.9, -0.4, 0.3, 1.6, 0.1])
V = np.array([0.05, 0.2, 0.1, 0.4, 0.02])


def with_flat_mean(tau):
    """The effects' means and variances and the likelihood, where μ has a very wide prior."""
    prior = np.full((6, 6), 1e6) + np.diag([tau**2] * 5 + [0])
    seen = prior[:5, :5] + np.diag(V)
    gain = np.linalg.solve(seen, prior[:5]).T
    log_likelihood = -(np.linalg.slogdet(seen)[1] + Y @ np.linalg.solve(seen, Y)) / 2
    return gain @ Y, np.diag(prior - gain @ prior[:5]), log_likelihood


def test_pooling_with_a_known_spread():
    found = given_tau(Y, V, np.array([0.25]))
    means, variances, _ = with_flat_mean(0.5)
    assert found.means[0] == pytest.approx(means, abs=1e-5)
    assert found.variances[0] == pytest.approx(variances, abs=1e-5)


def test_both_estimates_of_the_spread():
    weights = 1 / V
    q = weights @ (Y - np.average(Y, weights=weights)) ** 2
    scale = weights.sum() - (weights**2).sum() / weights.sum()
    assert dersimonian_laird(Y, V) == pytest.approx((q - 4) / scale)
    best = optimize.minimize_scalar(lambda tau: -with_flat_mean(tau)[2], bounds=(0, 3))
    assert reml(Y, V) == pytest.approx(best.x**2, abs=1e-3)


def test_the_posterior_by_brute_force():
    taus = np.linspace(0, 4, 201)
    means, variances, log_likelihood = map(np.array, zip(*map(with_flat_mean, taus), strict=True))
    density = np.exp(log_likelihood) * stats.norm.pdf(taus, scale=0.5)

    def mean(values):
        return integrate.trapezoid(values.T * density) / integrate.trapezoid(density)

    def below(places):
        return mean(stats.norm.cdf(places, means, np.sqrt(variances)))

    found = Posterior(Y, V, prior_scale=0.5)
    assert found.mean == pytest.approx(mean(means), abs=1e-3)
    assert found.sd**2 == pytest.approx(mean(variances + means**2) - found.mean**2, abs=1e-3)
    assert found.two_sided_p() == pytest.approx(2 * np.minimum(below(0), 1 - below(0)), abs=1e-3)
    assert below(found.quantiles(np.array([0.1]))[0]) == pytest.approx(0.1, abs=1e-3)


def test_the_mean_gets_knapp_and_hartungs_interval():
    tau_squared = dersimonian_laird(Y, V)
    weights = 1 / (V + tau_squared)
    mean = np.average(Y, weights=weights)
    excess = weights @ (Y - mean) ** 2 / 4
    assert excess > 1
    found = Pooling(pooling="dl").pool(Y, np.sqrt(V), alpha=0.05)
    assert found.tau**2 == pytest.approx(tau_squared)
    overall = found.overall
    se = np.sqrt(excess / weights.sum())
    assert (overall.value, overall.se, overall.df) == pytest.approx((mean, se, 4))


def test_the_errors_of_one_run():
    point = Point(value=1, power=0.8, replications=10_000, failed=0, signal=0)
    assert point.mcse == pytest.approx(0.004)
    assert point.probit_se == pytest.approx(0.004 / stats.norm.pdf(stats.norm.ppf(0.8)), rel=1e-3)


@pytest.mark.parametrize(("slope", "start"), [(0.05, 20), (-0.05, 100)])
def test_a_noiseless_curve_is_solved_with_the_delta_methods_interval(slope, start):
    def solved(is_whole):
        def run(value, count):
            probit = stats.norm.ppf(0.8) + slope * (value - 60.4)
            power = stats.norm.cdf(probit)
            return Point(value=value, power=power, replications=count, failed=0, signal=probit)

        search = PowerSearch(
            run=run, allows=lambda value: True, is_whole=is_whole, target=0.8, budget=40_000
        )
        return search.solve(start)

    margin = 1.96 * 0.002 / stats.norm.pdf(stats.norm.ppf(0.8)) / abs(slope)
    assert solved(False) == pytest.approx((60.4, 60.4 - margin, 60.4 + margin), abs=0.01)
    assert solved(True).value == (61 if slope > 0 else 60)
