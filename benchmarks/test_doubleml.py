import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from edusim.core.specs import Context, build
from edusim.effects.worlds.course import Course

doubleml = pytest.importorskip("doubleml")
CLASSES = 10
TARGETS = {(200, 5): "10 or more", (5000, 5): "2 or more", (50_000, 5): "2 or more"}


def peer(cohort, learner):
    data = doubleml.DoubleMLData.from_arrays(cohort.prior, cohort.outcome, 1.0 * cohort.treated)
    return doubleml.DoubleMLPLR(data, learner, learner, n_folds=5, n_rep=3).fit()


def ours_and_cohorts(students, grades):
    rng = np.random.default_rng(0)
    course = Course(students=students, grades=grades, selection={"on": "prior"})
    cohorts = [course.draw(rng)[0] for _ in range(CLASSES)]
    corrected = build("estimator", "added-value-corrected", Context())
    return lambda: [corrected(cohort, rng) for cohort in cohorts], cohorts


@pytest.mark.parametrize(
    ("students", "grades"), [(200, 5), (40, 5), (200, 25), (2000, 5), (5000, 5), (50_000, 5)]
)
def test_speed_beside_doubleml_with_a_line(race, report, students, grades):
    ours, cohorts = ours_and_cohorts(students, grades)
    own, line = race(ours, lambda: peer(cohorts[0], LinearRegression()), rounds=3)
    report(f"milliseconds a corrected estimate, {students} × {grades}", 1000 * own / CLASSES)
    target = TARGETS.get((students, grades), "")
    report("  times as fast as DoubleML with a line", CLASSES * line / own, target)


def test_speed_beside_doubleml_with_a_forest(race, report):
    ours, cohorts = ours_and_cohorts(200, 5)
    own, forest = race(ours, lambda: peer(cohorts[0], RandomForestRegressor()), rounds=2)
    report("times as fast as DoubleML with a forest", CLASSES * forest / own, "250 or more")
