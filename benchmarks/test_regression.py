import numpy as np
import pandas as pd
import pytest

import edusim

STUDENTS = 400
FITS = 10


@pytest.mark.parametrize(
    ("keys", "absorbed", "errors"),
    [
        ({}, "", "HC2"),
        ({"absorb": ["school", "year"]}, " | school + year", "hetero"),
        (
            {"absorb": ["school", "year"], "cluster": "school"},
            " | school + year",
            {"CRV1": "school"},
        ),
    ],
)
def test_regression_beside_pyfixest(race, report, keys, absorbed, errors):
    feols = pytest.importorskip("pyfixest").feols
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=STUDENTS), "w": rng.uniform(1, 2, STUDENTS)})
    table["school"] = np.arange(STUDENTS) % 20
    table["year"] = rng.integers(4, size=STUDENTS)
    table["t"] = rng.integers(2, size=STUDENTS)
    table["y"] = table.x + table.t + rng.normal(size=STUDENTS)
    cohort = edusim.Cohort(table.y, table.t, table.to_numpy()[:, :4], tuple(table)[:4])
    regression = edusim.make("regression", terms=["x", "treated * x"], weights="w", **keys)

    def peer():
        for _ in range(FITS):
            feols("y ~ t * x" + absorbed, table, weights="w", vcov=errors)

    peer()  # its first call compiles
    own, theirs = race(lambda: [regression(cohort, rng) for _ in range(FITS)], peer, rounds=3)
    what = f"regression with {', '.join(keys) or 'terms'}, times as fast as pyfixest"
    report(f"{what}, on {STUDENTS} students", theirs / own, "10 or more")
