from dataclasses import replace

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from edusim.effects.estimators.remnant import Reloop
from edusim.effects.estimators.unadjusted import Raw
from edusim.effects.pooling.model import Pooling
from edusim.effects.worlds.course import Course


def repeated(method, students, times):
    rng = np.random.default_rng(0)
    cohort, _ = Course(students=students).draw(rng)
    cohort = replace(cohort, prediction=cohort.prior.mean(axis=1))
    return lambda: [method(cohort, rng) for _ in range(times)]


def test_reloop_beside_raw(race, report):
    ours, raw = race(repeated(Reloop(), 500, 500), repeated(Raw(), 500, 500))
    report("cost of reloop over raw, 500 students", ours / raw, "5 or less")


def test_reloop_grows_linearly(race, report):
    large, small, raw = race(
        repeated(Reloop(), 100_000, 10),
        repeated(Reloop(), 10_000, 10),
        repeated(Raw(), 100_000, 10),
    )
    report("  and at 100,000 students", large / raw, "5 or less")
    report("cost of reloop at 100,000 students over 10,000", large / small, "about 10")


def test_bayesian_pooling_beside_one_regression(race, report):
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.018, 0.045, 9)
    table = pd.DataFrame({"y": rng.normal(0, 0.04, 9), "x": errors})
    ours, peer = race(
        lambda: [Pooling().pool(table["y"].to_numpy(), errors, 0.05) for _ in range(50)],
        lambda: [smf.ols("y ~ x", table).fit() for _ in range(50)],
    )
    report("cost of pooling nine studies over one formula regression", ours / peer, "under 1")
