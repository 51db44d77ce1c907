import numpy as np
from scipy.stats import barnard_exact

from edusim.effects.estimators import exact
from edusim.forecasts.worlds.trial import ForecastTrial


def test_barnard_beside_scipy(race, report):
    rng, world, test = np.random.default_rng(0), ForecastTrial(), exact.Barnard()
    cohorts = [world.draw(rng)[0] for _ in range(10_000)]

    def ours():
        exact._estimate.cache_clear()
        return [test(cohort, rng) for cohort in cohorts]

    def scipy_on_a_fiftieth():
        for cohort in cohorts[:200]:
            table = np.histogram2d(cohort.outcome, cohort.treated * 1, 2, [[0, 1], [0, 1]])[0]
            barnard_exact(table.astype(int), pooled=False)

    own, peer = race(ours, scipy_on_a_fiftieth, rounds=2)
    report("cost of barnard over SciPy's, 10,000 trials", own / (50 * peer), "under 0.1")
