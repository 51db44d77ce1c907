import numpy as np
import pytest
from scipy import stats

from edusim import Cohort, ContractError, Estimate, InputError, Truth
from edusim.core.arrays import lend
from edusim.effects.estimands import estimand_of


def cohort(**more):
    return Cohort([1.0, 2, np.nan, 4], [1, 1, 0, 0], [[1], [np.nan], [3], [4]], **more)


def test_a_lent_cohort_is_a_read_only_copy():
    data = cohort(activities={"quiz": np.zeros(4)}, remnant=cohort())
    lent = lend(data)
    for array in (lent.outcome, lent.prior, lent.activities["quiz"], lent.remnant.treated):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    lent.activities.pop("quiz")
    assert "quiz" in data.activities
    assert not np.shares_memory(lent.outcome, data.outcome)


def true_value(truth, data, estimate, target):
    return estimand_of(estimate, truth, target).true_value(data, truth, estimate)


def test_complete_cases_keep_columns_aligned():
    data = cohort(cluster=[0, 1, 2, 3], outcomes={"second": [5, 6, 7, 8]})
    assert data.complete().cluster.tolist() == [0, 3]
    assert data.complete(prior=False).outcomes["second"].tolist() == [5, 6, 8]


def test_a_wrong_shape_is_named():
    with pytest.raises(ContractError, match=r"cluster has shape \(3,\)"):
        cohort(cluster=[0, 1, 2])


@pytest.mark.parametrize(("df", "law"), [(4.5, stats.t(4.5)), (np.inf, stats.norm())])
def test_interval_and_p_follow_from_the_standard_error(df, law):
    _, _, low, high, p = Estimate(1.0, 0.4, df).inference(0.1)
    assert (low, high) == pytest.approx(1 + 0.4 * np.array(law.interval(0.9)))
    assert p == pytest.approx(2 * law.sf(2.5))


@pytest.mark.parametrize(
    ("estimate", "message"),
    [
        (Estimate(np.nan, 1), "value is not finite"),
        (Estimate(1, np.inf), "standard error is not finite"),
        (Estimate(1, 0), "positive"),
        (Estimate(1), "needs a standard error"),
        (Estimate(1, low=2, high=0, p=0.5), "low ≤ high"),
        (Estimate("1", 1), "must be a number"),
    ],
)
def test_an_unusable_estimate_is_refused(estimate, message):
    with pytest.raises(ContractError, match=message):
        estimate.inference(0.05)


def test_each_target_has_its_own_truth():
    data = cohort(experiment=[0, 1, 1, 1])
    truth = Truth(
        np.zeros(4),
        np.array([1.0, 2, 3, 6]),
        chance=np.array([0.5, 0.5, 0, 1]),
        complier=np.array([False, False, True, True]),
        outcomes={"second": (np.zeros(4), np.full(4, 9.0))},
    )
    targets = ("everyone", "treated", "overlap", "compliers", "contrast")
    assert [true_value(truth, data, Estimate(0), each) for each in targets] == [
        3,
        1.5,
        1.5,
        4.5,
        1.5,
    ]
    groups = np.eye(4, dtype=bool)[[1, 0]]
    assert true_value(truth, data, Estimate(0, groups=tuple(groups)), "contrast") == 1
    assert true_value(truth, data, Estimate(0, experiment=1), "treated") == 2
    assert true_value(truth, data, Estimate(0, outcome="second"), "everyone") == 9
    with pytest.raises(InputError, match="does not define"):
        true_value(Truth(np.zeros(4), np.ones(4)), data, Estimate(0), "compliers")
