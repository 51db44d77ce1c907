import numpy as np
import pytest
from gplearn.genetic import SymbolicRegressor as Gplearn
from problems import COURSES, GENERATORS, REAL, split
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from edusim.core.specs import Context, build
from edusim.effects.worlds.course import Course
from edusim.predictors.linear import ridge
from edusim.predictors.symbolic.genetic import Gplearn as GplearnEnsemble
from edusim.predictors.symbolic.predictor import Symbolic


def operon(x, y, **settings):
    regressor = pytest.importorskip("pyoperon.sklearn").SymbolicRegressor
    return regressor(population_size=200, generations=15, random_state=0, **settings).fit(x, y)


def ours(x, y):
    return Symbolic().fit(x, y, np.random.default_rng(0))


def test_speed_beside_gplearn(race, report):
    sets = [split("curved course", seed)[:2] for seed in range(20)]
    fits, peer = race(
        lambda: [ours(*each) for each in sets], lambda: Gplearn().fit(*sets[0]), rounds=2
    )
    report("milliseconds a fit", 1000 * fits / 20)
    report("  times as fast as gplearn", 20 * peer / fits, "1,000 or more")


def test_speed_beside_operon(race, report):
    sets = [split("curved course", seed)[:2] for seed in range(20)]
    fits, plain, tuned = race(
        lambda: [ours(*each) for each in sets],
        lambda: [operon(*each) for each in sets],
        lambda: [operon(*each, optimizer_iterations=5) for each in sets],
    )
    report("  times as fast as Operon", plain / fits, "10 or more")
    report("  and as Operon when it fits its constants", tuned / fits)


def test_cost_of_the_corrected_estimator(race, report):
    rng = np.random.default_rng(0)
    cohort, _ = Course(selection={"on": "prior"}).draw(rng)
    corrected = build("estimator", "added-value-corrected", Context())
    once, peer = race(
        lambda: corrected(cohort, rng),
        lambda: Gplearn().fit(cohort.prior, cohort.outcome),
        rounds=2,
    )
    report("corrected estimates in the time of one gplearn fit", peer / once, "40 or more")


@pytest.mark.parametrize(("rows", "grades"), [(2000, 5), (200, 50)])
def test_growth(race, report, rows, grades):
    def fits(rows, grades):
        course = Course(students=rows, grades=grades, curved=True)
        cohorts = [course.draw(np.random.default_rng(seed))[0] for seed in range(10)]
        return lambda: [ours(cohort.prior, cohort.outcome) for cohort in cohorts]

    large, small = race(fits(rows, grades), fits(200, 5))
    report(f"time at {rows} × {grades} over 200 × 5", large / small, "15 or less")


@pytest.mark.parametrize("name", [*GENERATORS, *REAL])
def test_held_out_r_squared(name, report):
    if name in REAL and not COURSES.exists():
        pytest.skip("the shared data is absent")
    rivals = {
        "ridge": ridge,
        "forest": RandomForestRegressor(min_samples_leaf=5, random_state=0).fit,
        "Operon": operon,
    }
    found, over_gplearn = [], []
    for seed in range(20):
        x, y, new_x, new_y = split(name, seed)
        # Operon's formulas can explode outside the data, which would flatter us.
        predictions = [ours(x, y).predict(new_x)] + [
            np.nan_to_num(fit(x, y).predict(new_x)).clip(y.min(), y.max())
            for fit in rivals.values()
        ]
        found.append([r2_score(new_y, each) for each in predictions])
        if seed < 2:
            slow = GplearnEnsemble().fit(x, y, np.random.default_rng(seed)).predict(new_x)
            over_gplearn.append(found[-1][0] - r2_score(new_y, slow))
    own, *others = np.array(found).T
    best = np.mean(others, axis=1).argmax()
    lead = own - others[best]
    what = f"{name}: R² {own.mean():.3f}; over gplearn {np.mean(over_gplearn):+.2f}"
    report(
        f"{what}; over {list(rivals)[best]} (± {lead.std(ddof=1) / 20**0.5:.3f})",
        lead.mean(),
        "−0.02 or more",
    )
