import numpy as np
from statsmodels.regression.mixed_linear_model import MixedLM

import edusim

CLASSES = 10


def test_mixed_beside_statsmodels(race, report):
    rng = np.random.default_rng(0)
    course = edusim.make("course", students=400, sections=20, selection={"by": "section"})
    cohorts = [course.draw(rng)[0] for _ in range(CLASSES)]
    mixed = edusim.make("mixed")

    def peer():
        for cohort in cohorts:
            design = np.column_stack([cohort.treated, np.ones(len(cohort)), cohort.prior])
            MixedLM(cohort.outcome, design, cohort.cluster).fit()

    own, theirs = race(lambda: [mixed(cohort, rng) for cohort in cohorts], peer, rounds=3)
    report("mixed, times as fast as statsmodels, on 400 students", theirs / own, "25 or more")
