"""The numerics and findings of forecasts, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from helpers import draw, make, measure, rng
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import edusim
from edusim.core.phrases import with_error
from edusim.forecasts.bands import band_of
from edusim.forecasts.intervals import with_intervals

approx = pytest.approx


def test_an_interval_and_a_chance_come_from_past_errors():
    errors = np.arange(99.0) - 20
    held_out = np.full(99, 100.0)
    row = with_intervals(np.array([50.0]), held_out, held_out + errors, 0.1, 39).iloc[0]
    assert list(row) == approx([50, 50 - 16, 50 + 74, 10.5 / 100])


def test_few_errors_give_the_normal_interval_of_prediction():
    errors = np.arange(10.0)
    row = with_intervals(np.array([50.0]), np.zeros(10), errors, 0.1, 0).iloc[0]
    expected = stats.t.interval(0.9, 9, 54.5, errors.std(ddof=1) * np.sqrt(1.1))
    assert [row["low"], row["high"]] == approx(expected)


def test_only_students_with_like_forecasts_lend_their_errors():
    held_out = np.linspace(100, 200, 300)
    scores = held_out + np.repeat([-5, 0, 7], 100)
    table = with_intervals(np.array([100.0, 200.0]), held_out, scores, 0.1, 0)
    assert list(table["low"]) == approx([95, 207])


def test_a_score_at_a_cut_is_in_the_lower_band():
    assert list(band_of(np.array([64, 64.1, 74, 84, 84.1]))) == [0, 1, 1, 2, 3]


def test_naive_bayes_weighs_bands_by_bayes_rule():
    x = rng().normal(size=(60, 2)) * [1, 5]
    y = x[:, 0] + rng(1).normal(size=60)
    model = make("predictor", "naive-bayes", members=1, bands=2).fit(x, y, rng(2))
    sample = rng(2).integers(60, size=60)
    bands = [sample[(y[sample] > np.median(y)) == is_high] for is_high in (False, True)]
    weights = [
        len(rows) * stats.norm.pdf(x[0], x[rows].mean(0), sd).prod()
        for rows in bands
        for sd in [np.sqrt(x[rows].var(0) + 0.1 * x.var(0))]
    ]
    expected = np.average([y[rows].mean() for rows in bands], weights=weights)
    assert model.predict(x[:1]) == approx(expected)


def test_two_stage_agrees_with_scikit_learns_discriminants():
    x = rng().normal(size=(2000, 2))
    y = 72 + x @ [7, 7] + 5 * rng(1).normal(size=2000)
    band = band_of(y)
    first = LinearDiscriminantAnalysis().fit(x, band.clip(min=1)).predict(x)
    second = LinearDiscriminantAnalysis().fit(x, band.clip(max=1)).predict(x)
    expected = pd.Series(y).groupby(band).mean()[np.where(first > 1, first, second)]
    found = make("predictor", "two-stage").fit(x, y, rng()).predict(x)
    assert np.isclose(found, expected).mean() > 0.995


def test_baselines_ablation_and_cut_offs_of_a_real_class():
    past = pd.DataFrame(rng().normal(10, 2, (200, 2)), columns=["quiz", "noise"])
    past["final"] = past["quiz"] + rng(1).normal(size=200)
    result = edusim.forecast(past, past, outcome="final", pass_above=8)
    ours, line, mean = result.accuracy.itertuples()
    assert mean.rmse == approx(past["final"].std(ddof=0) * 200 / 199)
    assert [ours.r_squared, line.r_squared] == approx(
        [past["quiz"].corr(past["final"]) ** 2] * 2, abs=0.02
    )
    lost = result.forecaster.ablation().set_index("feature")["r_squared_lost"]
    assert lost.to_dict() == approx({"quiz": ours.r_squared, "noise": 0}, abs=0.04)
    fair, good = 8 + (past["final"].max() - 8) * np.array([10, 20]) / 36
    assert f"above {fair:.3g} is Fair, and above {good:.3g} Good" in " ".join(result.notes)


@pytest.mark.parametrize(("target", "words"), [(None, "a new class"), ("split", "70/30 split")])
def test_the_findings_quote_the_students_in_question(target, words):
    world = {"kind": "semester", "past": 40, "students": 100}
    scenario = {"world": world, "target": target, "replications": 3}
    results = edusim.run(scenario, methods=["ridge"], jobs=1)
    row = measure(results, "ridge", "r_squared", estimand=target or "new")
    assert results.findings[0] == f"The R² is {with_error(row.value, row.mcse)}."
    assert words in results.findings[1]


def test_warnings_help_and_the_motivated_read_them():
    cohort, truth = draw(kind="forecast-trial", students=2000)
    untreated, treated = truth.outcomes["score"]
    warned = np.isin(truth.traits["message_6"], ["At-Risk", "Prone-to-Risk"])
    assert (treated > untreated)[warned & truth.complier].all()
    assert np.corrcoef(truth.traits["motivation"], truth.complier)[0, 1] == approx(0.47, abs=0.06)
    assert (cohort.outcome == (np.where(cohort.treated, treated, untreated) > 64)).all()
