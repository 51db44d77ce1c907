"""Sums whose right values follow from a formula or a symmetry, with no outside data."""

from dataclasses import replace

import numpy as np
import pytest

import edusim
from edusim.effects.numerics.leave_one_out import loop
from edusim.effects.pooling.random_effects import given_tau
from edusim.gradebooks.analysis.balance import widest_gap


def estimated(kind, cohort, **parameters):
    return edusim.make(kind, **parameters)(cohort, np.random.default_rng(0))


def passes(*terms):
    """Each term is (treated who passed, treated, controls who passed, controls)."""
    rows = [
        (place < passed, treated, number)
        for number, term in enumerate(terms)
        for treated, passed, size in ((True, *term[:2]), (False, *term[2:]))
        for place in range(size)
    ]
    outcome, treated, term = map(np.array, zip(*rows, strict=True))
    return edusim.Cohort(outcome.astype(float), treated, np.empty((len(rows), 0)), experiment=term)


def test_the_error_of_loop_weights_each_arm_by_the_odds_against_it():
    outcome = np.r_[np.resize([3.0, -3.0], 4), np.resize([2.0, -2.0], 12)]
    imputed = np.zeros(16)
    estimate = loop(outcome, (slice(4), slice(4, None)), imputed, imputed, p=0.25)
    # Wu and Gagnon-Bartsch's bound, where the arms' mean squared errors are 9 and 4.
    assert estimate.se**2 == pytest.approx((3 * 9 + 4 / 3 + 2 * np.sqrt(9 * 4)) / 16)


def test_a_caliper_is_in_standard_deviations():
    gaps = np.array([1.0, 2, 3, 4, 13, 17, 30, 35, 40, 45])
    controls = 100.0 * np.arange(10)
    prior = np.r_[controls + gaps, controls]
    cohort = edusim.Cohort(prior, np.arange(20) < 10, prior[:, None])
    # The log-odds are a line on the prior, and a twentieth of its SD is about 15.
    assert estimated("matching", cohort, caliper=0.05).value == pytest.approx(gaps[:5].mean())


def test_two_like_terms_halve_the_variance_where_a_small_group_all_passed():
    term = (10, 10, 32, 40)
    one = estimated("recommended", passes(term))
    two = estimated("recommended", passes(term, term))
    assert one.se > estimated("raw", passes(term)).se
    assert two.se**2 == pytest.approx(one.se**2 / 2)


def test_pass_rates_that_differ_alike_in_every_term_keep_their_own_errors():
    cohort = passes((8, 10, 20, 40), (18, 30, 3, 10), (18, 20, 30, 50))
    as_rates = estimated("pooled", cohort)[0]
    as_scores = estimated("pooled", replace(cohort, outcome=10 * cohort.outcome))[0]
    assert 10 * as_rates.se == pytest.approx(as_scores.se)


def test_effects_given_their_spread_have_the_joint_normal_posterior():
    y = np.array([0.1, 0.9, -0.4])
    v = np.array([0.2, 0.05, 0.6])
    tau_squared = 0.3
    less_the_mean = np.column_stack([np.eye(3), -np.ones(3)])
    precision = np.diag([*(1 / v), 0]) + less_the_mean.T @ less_the_mean / tau_squared
    covariance = np.linalg.inv(precision)
    found = given_tau(y, v, np.array([tau_squared]))
    assert found.means[0] == pytest.approx(covariance @ [*(y / v), 0])
    assert found.variances[0] == pytest.approx(np.diag(covariance))


def test_a_gap_in_a_prior_is_in_the_groups_pooled_standard_deviations():
    prior = np.array([9.0, 11, -7, 7])
    gap = widest_gap(edusim.Cohort(prior, np.arange(4) < 2, prior[:, None]))
    # The groups' variances are 1 and 49.
    assert gap.size == pytest.approx(10 / 5)
