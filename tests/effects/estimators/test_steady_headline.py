from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import draw, make, rng, shared

import edusim
from edusim import Cohort


def course(students, grades=2):
    cohort, _ = draw(students=students, grades=grades, selection={"on": "prior"})
    table = pd.DataFrame(
        np.round(3 * cohort.prior), columns=list("abcdefghijklmnop"[:grades])
    )  # tied
    return table.assign(exam=np.round(3 * cohort.outcome), group=np.where(cohort.treated, "x", "y"))


def first_row(table, method, treated="x", **options):
    columns = {"outcome": "exam", "group": "group", "prior": list(table)[:-2], "methods": [method]}
    return edusim.analyze(table, treated=treated, **columns, **options).table.iloc[0]


@pytest.mark.parametrize(
    ("method", "students", "grades"),
    [
        ("recommended", 60, 2),
        ("recommended", 60, 12),
        pytest.param("recommended", 30, 16, marks=pytest.mark.slow),  # here it cross-fits
        pytest.param("added-value-corrected", 30, 2, marks=pytest.mark.slow),
        ("added-value-corrected", 60, 2),
        ("added-value-corrected", 400, 2),
    ],
)
def test_the_headline_stands_still(method, students, grades):
    table = course(students, grades)
    headline = partial(first_row, method=method)
    usual = headline(table)
    shuffled = headline(table.sample(frac=1, random_state=0))
    swapped = headline(table, treated="y")
    assert (shuffled.estimate, shuffled.se) == pytest.approx((usual.estimate, usual.se), rel=1e-9)
    assert (-swapped.estimate, swapped.se) == pytest.approx((usual.estimate, usual.se), rel=1e-9)
    assert np.ptp([headline(table, seed=seed).estimate for seed in range(4)]) < usual.se / 10


@pytest.mark.slow
def test_the_seed_hardly_moves_the_headline_of_a_real_export():
    columns = {"outcome": "final exam", "group": "workshop", "prior": ["pretest"]}
    file = shared("exports/canvas.csv")
    rows = [edusim.analyze(file, seed=seed, **columns).table.iloc[0] for seed in range(8)]
    assert np.ptp([row.estimate for row in rows]) < rows[0].se / 10


def test_splits_that_the_user_sets_are_kept():
    columns = {"outcome": "exam", "group": "group", "prior": ["a", "b"], "treated": "x"}
    analysis = edusim.analyze(course(400), set={"methods.aipw.splits": 1}, **columns)
    assert analysis.methods["aipw"].splits == 1
    assert analysis.methods["added-value-corrected"].splits > 3


@pytest.mark.parametrize("name", ["added-value-corrected", "aipw"])
def test_neither_rows_nor_the_numbers_of_clusters_change_an_estimate(name):
    cohort, _ = draw(students=120, grades=1)
    cluster = np.arange(120) // 4
    tied = (cohort.outcome.round(), cluster % 2 == 0, cohort.prior.round())
    usual = make("estimator", name)(Cohort(*tied, cluster=cluster), rng())
    outcome, treated, prior = tied
    other = Cohort(outcome, ~treated, prior, cluster=29 - cluster).take(rng().permutation(120))
    assert -make("estimator", name)(other, rng()).value == pytest.approx(usual.value, rel=1e-9)
