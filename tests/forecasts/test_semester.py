from dataclasses import replace

import numpy as np
import pytest
from helpers import Z, draw, make, measure, rng, study
from sklearn.ensemble import AdaBoostRegressor
from sklearn.tree import DecisionTreeRegressor

import edusim
from edusim.forecasts.task import ForecastTask, r_squared
from edusim.forecasts.worlds import trial as forecast_trial
from edusim.forecasts.worlds.assessments import Students


def test_the_two_shapes():
    weekly, online = draw(kind="semester"), draw(kind="semester", shape="online")
    assert (weekly.past.features.shape, len(online.past.score)) == ((537, 17), 67)
    assert np.mean(weekly.current.score <= 64) == pytest.approx(0.25, abs=0.04)
    assert np.mean(online.current.features[:, :25] == 100) == pytest.approx(0.75, abs=0.03)
    assert r_squared(online.current.score, online.current.best) == pytest.approx(0.6, abs=0.04)


@pytest.mark.parametrize("world", [{"week": 6}, {"drift": 0.5}, {"shape": "online"}])
def test_nothing_improves_on_the_best_prediction(world):
    students = draw(kind="semester", students=20_000, **world).current
    x, missed = np.column_stack([students.features, students.best]), students.score - students.best
    model = make("predictor", "symbolic").fit(x[:15_000], missed[:15_000], rng())
    assert r_squared(missed[15_000:], model.predict(x[15_000:])) < 0.002
    assert abs(missed.mean()) < Z * missed.std() / 20_000**0.5


def test_later_weeks_change_no_earlier_message(monkeypatch):
    def messages():
        _, truth = draw(kind="forecast-trial", students=300)
        return [truth.traits[f"message_{week}"] for week in (6, 9, 12)]

    def changed_after_week_nine(count, noise, random, original=Students.draw):
        students = original(count, noise, random)
        students.standard[:, 12:17] *= -1
        return students

    before = messages()
    monkeypatch.setattr(forecast_trial.Students, "draw", changed_after_week_nine)
    assert [(old == new).all() for old, new in zip(before, messages(), strict=True)] == [
        True,
        True,
        False,
    ]


def test_only_readers_are_affected():
    _, truth = draw(kind="forecast-trial", students=5000, control_message=0.1)
    untreated, treated = truth.outcomes["score"]
    assert (untreated == treated)[~truth.complier].all()
    assert truth.complier.mean() == pytest.approx(0.58, abs=0.025)


def test_held_out_outcomes_reach_no_forecast():
    fitted_on, years = [], draw(kind="semester", past=100)

    class Spy(edusim.Predictor):
        def fit(self, x, y, rng):
            fitted_on.append(y)
            return make("predictor", "ridge").fit(x, y, rng)

    ForecastTask().score(replace(years, ablate=("midterm",)), Spy(), rng())
    assert [len(each) for each in fitted_on] == [100, 70, 100]
    assert not np.isin(years.past.score[70:], fitted_on[1]).any()
    assert not np.isin(years.current.score, np.concatenate(fitted_on)).any()


def test_a_predictor_is_handed_only_copies_of_features_and_scores():
    years = draw(kind="semester", past=100, ablate=["midterm"])
    handed = []

    class Spy(edusim.Predictor):
        def fit(self, x, y, rng):
            handed.extend([x, y])
            return self

        def predict(self, x):
            handed.append(x)
            return x[:, 0]

    rows = ForecastTask().score(years, Spy(), rng())
    assert [set(row.values) for row in rows] == [set(ForecastTask.columns)] * 4
    assert len(handed) == 10
    hidden = np.concatenate([years.past.best, years.current.best, years.current.score])
    for array in handed:
        assert type(array) is np.ndarray
        assert array.base is None
        assert not np.isin(array, hidden).any()


def test_a_wrong_draw_is_told_where_years_lives():
    with pytest.raises(edusim.ContractError, match=r"edusim\.forecasts\.years\.Years"):
        ForecastTask().draw(make("world", "two-rates"), rng())


def test_on_pure_noise_held_out_r_squared_is_not_above_zero():
    methods = {name: {} for name in ("ridge", "symbolic", "two-stage", "naive-bayes", "tree")}
    results = study(
        methods | {"bdtr-sp": {"trees": 10}}, 15, kind="semester", shape="online", predictable=0
    )
    assert measure(results, "bdtr-sp", "r_squared", estimand="training").value > 0.6
    assert (
        results.summary.query("measure == 'r_squared' and estimand != 'training'")["value"] < 0
    ).all()


def test_drift_miscalibrates_and_ablation_finds_what_matters():
    results = study(["ridge"], 10, kind="semester", drift=0.5, ablate=["midterm", "task_1"])
    assert measure(results, "ridge", "calibration_bias", estimand="new").value > 5
    lost = study(["ridge"], 10, kind="semester", ablate=["midterm", "task_1"])
    midterm, first = (
        measure(lost, "ridge", "r_squared_lost", estimand=f"without {name}")
        for name in ("midterm", "task_1")
    )
    assert midterm.value > first.value + Z * midterm.mcse


def test_bdtr_sp_has_the_papers_settings():
    past = draw(kind="semester", shape="online").past
    ours = make("predictor", "bdtr-sp").fit(past.features, past.score, rng())
    assert isinstance(ours, AdaBoostRegressor)
    assert isinstance(ours.estimator, DecisionTreeRegressor)
    assert (ours.estimator.max_depth, ours.n_estimators, ours.learning_rate, ours.loss) == (
        5,
        150,
        0.1,
        "linear",
    )


def test_two_stage_keeps_strong_features_and_copes_without_any_or_a_letter():
    x = rng().normal(size=(400, 3))
    y = (74 + 10 * x[:, 1] + 3 * x[:, 2]).clip(max=84)
    model = make("predictor", "two-stage").fit(x, y, rng())
    assert list(model.features) == [1]
    assert list(model.letters(np.outer([-2, -0.5, 0.5, 9], np.ones(3)))) == [0, 1, 2, 2]
    assert list(make("predictor", "two-stage", threshold=0.99).fit(x, y, rng()).features) == [1]
