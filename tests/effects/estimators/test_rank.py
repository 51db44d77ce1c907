import numpy as np
import pytest
from helpers import rng
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from edusim import InputError
from edusim.effects.estimators.rank import compare_ranks


@given(st.integers(0, 10**6), st.sampled_from([20, 45, 1200]), st.sampled_from([0, 1, 9]))
def test_estimate_and_p_match_brute_force_and_scipy(seed, size, decimals):
    treated = np.arange(size) % 3 == 0
    y = np.round(3 * rng(seed).normal(size=size) + treated, decimals)
    found = compare_ranks(y, treated, None, 0.05)
    differences = np.subtract.outer(y[treated], y[~treated])
    # On tied scores, it may lie part of the way to the next difference that occurs.
    step = 10.0**-decimals
    assert found.value == pytest.approx(np.median(differences), abs=step / 2 + 1e-12)
    assert found.p == pytest.approx(
        stats.mannwhitneyu(y[treated], y[~treated], method="asymptotic")[1]
    )


@given(st.integers(0, 10**6))
def test_the_interval_holds_the_shifts_that_the_test_accepts(seed):
    y, treated = rng(seed).normal(size=30), np.arange(30) < 12
    found = compare_ranks(y, treated, None, 0.1)

    def accepted(shift):
        return stats.mannwhitneyu(y[treated] - shift, y[~treated], method="asymptotic")[1] >= 0.1

    ends = [found.low - 1e-9, found.low + 1e-9, found.high - 1e-9, found.high + 1e-9]
    assert list(map(accepted, ends)) == [False, True, True, False]


def test_groups_too_small_for_any_interval_are_refused():
    with pytest.raises(InputError, match="too small"):
        compare_ranks(np.arange(6.0), np.arange(6) < 3, None, 0.05)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1, 0.3]))
def test_on_letter_grades_the_test_and_the_interval_agree(seed, clustered, step):
    treated = np.arange(120) < 60
    grades = step * np.round(2.7 + 0.4 * treated + rng(seed).normal(size=120)).clip(0, 4)
    found = compare_ranks(grades, treated, np.arange(120) // 6 if clustered else None, 0.05)
    assert (found.p < 0.05) == (found.low > 0 or found.high < 0)
    assert found.low < found.value < found.high
