import numpy as np
import pytest
from helpers import measure, rng
from statsmodels.regression.mixed_linear_model import MixedLM

import edusim

UNEVEN = [5, 8, 10, 12, 15, 20, 25, 30, 35, 40]


def trial(seed, sizes=UNEVEN, between=0.6, whole=True):
    random = rng(seed)
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    treated = cluster % 2 == 0 if whole else random.random(len(cluster)) < 0.4
    prior = random.normal(50, 10, (len(cluster), 2))
    luck = random.normal(0, between, len(sizes))[cluster] + random.normal(size=len(cluster))
    return edusim.Cohort(
        prior @ [0.05, 0.02] + 0.3 * treated + luck, treated, prior, cluster=cluster
    )


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_statsmodels_reml(seed, whole):
    cohort = trial(seed, whole=whole)
    design = np.column_stack([cohort.treated, np.ones(len(cohort)), cohort.prior])
    peer = MixedLM(cohort.outcome, design, cohort.cluster).fit(method="bfgs", gtol=1e-9)
    found = edusim.make("mixed")(cohort, rng())
    expected = [peer.fe_params[0], peer.bse_fe[0], peer.cov_re[0, 0], peer.scale]
    assert [found.value, found.se, *found.extras.values()] == pytest.approx(expected, abs=1e-5)


def test_equal_clusters_give_the_t_test_of_their_means():
    cohort = trial(0, sizes=[12] * 8)
    bare = edusim.Cohort(cohort.outcome, cohort.treated, cluster=cohort.cluster)
    means = cohort.outcome.reshape(4, 2, 12).mean(axis=2)
    found = edusim.make("mixed")(bare, rng())
    se = np.sqrt(means.var(axis=0, ddof=1).sum() / 4)
    assert (found.value, found.se, found.df) == pytest.approx((means.mean(0) @ [1, -1], se, 6))


@pytest.mark.parametrize(
    ("cluster", "why"), [(None, "needs clusters"), (np.arange(200), "too few clusters")]
)
def test_it_refuses_what_it_cannot_fit(cluster, why):
    cohort = trial(0)
    with pytest.raises(edusim.InputError, match=why):
        edusim.make("mixed")(edusim.Cohort(cohort.outcome, cohort.treated, cluster=cluster), rng())


@pytest.mark.slow
@pytest.mark.parametrize("between", [0.25, 0.5])
def test_intervals_hold_with_ten_uneven_clusters(between):
    class Uneven(edusim.World):
        def draw(self, rng):
            cohort = trial(rng.integers(2**32), between=between)
            untreated = cohort.outcome - 0.3 * cohort.treated
            return cohort, edusim.Truth(untreated, untreated + 0.3)

    results = edusim.run({"world": Uneven}, methods=["mixed"], replications=4000, jobs=1)
    coverage = measure(results, "mixed", "coverage")
    print(coverage)
    assert coverage.failed == 0
    assert 0.935 <= coverage.value <= 0.965
