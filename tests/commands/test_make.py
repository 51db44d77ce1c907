import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import rng

import edusim


def test_a_method_meets_a_cohort_of_ones_own():
    frame = pd.DataFrame(rng().normal(size=(60, 3)), columns=["exam", "algebra", "calculus"])
    frame["joined"] = [0, 1] * 30
    grades = frame[["algebra", "calculus"]]
    cohort = edusim.Cohort(frame["exam"], list(frame["joined"]), grades)

    fit = sm.OLS(frame["exam"], sm.add_constant(frame.drop(columns="exam"))).fit(cov_type="HC2")
    ancova = edusim.make("ancova")(cohort, rng())
    assert [ancova.value, ancova.se] == pytest.approx([fit.params["joined"], fit.bse["joined"]])

    added = sm.OLS(frame["exam"], sm.add_constant(grades)).fit().resid
    gap = added[cohort.treated].mean() - added[~cohort.treated].mean()
    assert edusim.make("added-value", predictor="linear")(cohort, rng()).value == pytest.approx(gap)


def test_a_world_draws_as_many_as_it_is_told():
    cohort, _ = edusim.make("course", students=37).draw(np.random.default_rng(1))
    assert len(cohort) == 37


def test_a_role_settles_a_name_that_has_two():
    assert isinstance(edusim.make("fsrs", role="policy"), edusim.Policy)
    assert isinstance(edusim.make("fsrs", role="learning"), edusim.Learning)
    assert isinstance(edusim.make("drill"), edusim.World)


def test_a_plug_in_is_made_too(tmp_path):
    (file := tmp_path / "mine.py").write_text("def mine(cohort, rng, by=1): return by")
    assert edusim.make("mine", role="estimator", plugins=file, by=3)(None, None) == 3


@pytest.mark.parametrize(
    ("kind", "keywords", "message"),
    [
        ("fsrs", {}, "'fsrs' has the roles policy, learning. Give role="),
        ("ancoba", {}, "Did you mean 'ancova'"),
        ("ancova", {"role": "policy"}, "is no policy: .* under estimator"),
        ("ancova", {"role": "estimater"}, "Did you mean 'estimator'"),
        ("course", {"studens": 3}, "Did you mean 'students'"),
        ("course", {"students": "many"}, "students: should be a whole number"),
    ],
)
def test_a_mistake_is_named(kind, keywords, message):
    with pytest.raises(edusim.InputError, match=message):
        edusim.make(kind, **keywords)
