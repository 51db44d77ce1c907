import numpy as np
import pytest
from helpers import draw, make, rng

from edusim import Predictor
from edusim.predictors import crossfit
from edusim.predictors.crossfit import deal_folds, out_of_fold

BATCHED = ["symbolic", "ridge", "linear"]


def curved(students=120, grades=4):
    cohort, _ = draw(students=students, grades=grades, curved=True, selection={"on": "prior"})
    return cohort.prior, np.array([cohort.outcome, cohort.treated])


@pytest.mark.parametrize("grades", [4, 20])
@pytest.mark.parametrize("name", BATCHED)
def test_a_held_out_outcome_cannot_reach_its_own_prediction(name, grades):
    x, targets = curved(grades=grades)
    fold = deal_folds(targets[1], None, 5, rng())
    own = fold[0] == 0
    predictor = make("predictor", name)
    before = out_of_fold(predictor, x, targets, fold, rng())
    # Each would move a threshold, a range, or the generation in which the other fits stop.
    for planted in (1e6 * (x[:, 0] > 0.3), 3 * x[:, 1] * x[:, 2], rng(1).normal(size=len(x))):
        after = out_of_fold(predictor, x, np.where(own, planted, targets), fold, rng())
        assert after[:, own] == pytest.approx(before[:, own], abs=1e-4)
        assert np.abs(after - before)[:, ~own].max() > 0.05


@pytest.mark.parametrize("name", ["ridge", "linear"])
def test_a_batch_of_lines_is_the_loop_over_fits(name):
    x, targets = curved()
    held_out = rng().random((6, len(x))) < 0.2
    x = np.column_stack([x, x[:, 0], held_out[0]])  # a twin, and a constant in the first set
    predictor = make("predictor", name)
    question = (x, targets, ~held_out, held_out, rng())
    batch = predictor.predict_held_out(*question) * held_out[:, None]
    assert batch == pytest.approx(Predictor.predict_held_out(predictor, *question))


def test_a_batch_of_searches_predicts_what_the_formulas_do():
    x, targets = curved()
    x = x.clip(-1.5, 1.5)
    symbolic = make("predictor", "symbolic")
    everyone = np.ones((1, len(x)), bool)
    (batch,) = symbolic.predict_held_out(x, targets, everyone, everyone, rng())
    for predicted, target in zip(batch, targets, strict=True):
        assert predicted == pytest.approx(symbolic.fit(x, target, rng()).predict(x), abs=0.01)


def test_the_size_of_a_batch_changes_no_prediction(monkeypatch):
    x, targets = curved()
    fold = deal_folds(targets[1], None, 5, rng(), splits=2)
    whole = out_of_fold(make("predictor", "symbolic"), x, targets, fold, rng())
    monkeypatch.setattr(crossfit, "_BATCH", 1)
    apart = out_of_fold(make("predictor", "symbolic"), x, targets, fold, rng())
    assert apart == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("students", [4, 7, 30])
@pytest.mark.parametrize("kind", ["constant", "binary", "one column", "wide", "outlier"])
def test_awkward_classes_get_sensible_predictions(kind, students):
    x = rng().normal(size=(students, 50))
    x = {
        "constant": np.ones((students, 2)),
        "binary": 1.0 * (x[:, :3] > 0),
        "one column": x[:, :1],
        "wide": x,
        "outlier": x[:, :3] + 1e9 * np.eye(students, 3),
    }[kind]
    targets = np.array([x[:, -1].clip(-3, 3), np.full(students, 7.0)])
    fold = deal_folds(np.zeros(students), None, 5, rng())
    with np.errstate(all="raise", under="ignore"):
        varied, level = out_of_fold(make("predictor", "symbolic"), x, targets, fold, rng())
    assert np.abs(varied).max() <= 4.5
    assert level == pytest.approx(7)


def large(students=4800):
    x = rng().normal(size=(students, 3))
    signal = 50 + 3 * x[:, 0] + 4 * np.maximum(x[:, 1] - 0.5, 0) + 2 * x[:, 0] * x[:, 2]
    return x, signal, signal + rng(1).normal(size=students)


@pytest.mark.parametrize("splits", [1, 3, 4])
def test_in_a_large_class_no_outcome_reaches_its_own_clusters_predictions(splits):
    x, _, y = large(6000)
    cluster = np.arange(len(x)) // 30
    fold = deal_folds(np.zeros(len(x)), cluster, 5, rng(), splits)
    own = cluster == 7
    symbolic = make("predictor", "symbolic")
    before = out_of_fold(symbolic, x, y, fold, rng())
    for planted in (1e6 * (x[:, 0] > 0.3), 90 * x[:, 1] * x[:, 2]):
        after = out_of_fold(symbolic, x, np.where(own, planted, y), fold, rng())
        assert after[own] == pytest.approx(before[own], abs=1e-6)
        assert np.abs(after - before)[~own].max() > 0.05


def test_a_large_class_is_searched_by_halves_and_fitted_to_all_who_may_be_learnt_from():
    x, signal, y = large(9600)
    learn_from = rng(2).random(len(x)) < 0.6
    targets = np.array([np.where(learn_from, y, -y), *np.full((4, len(x)), 7.0)])
    fold = deal_folds(learn_from, None, 5, rng(), splits=3)
    symbolic = make("predictor", "symbolic")
    predicted = out_of_fold(symbolic, x, targets, fold, rng(), learn_from)
    assert (predicted == symbolic.predict_folds(x, targets, fold, learn_from, rng())).all()
    # The noise has a variance of 1, so each fitted coefficient adds about 1 / 4,600.
    assert np.mean((predicted[0] - signal) ** 2) < 0.01
    assert predicted[1:] == pytest.approx(7)


@pytest.mark.parametrize("kind", ["constant", "twins", "rare", "outlier", "far from zero"])
def test_awkward_large_classes_get_sensible_predictions(kind):
    x, _, _ = large()
    y = 1e7 + x[:, 0]
    x = {
        "constant": np.ones((len(x), 2)),
        "twins": x[:, [0, 0, 0]],
        "rare": np.column_stack([x, np.eye(len(x), 2)]),
        "outlier": x + 1e9 * np.eye(len(x), 3)[::-1],
        "far from zero": x + 1e6,
    }[kind]
    fold = deal_folds(np.zeros(len(x)), None, 5, rng(), splits=3)
    with np.errstate(all="raise", under="ignore"):
        predicted = out_of_fold(make("predictor", "symbolic"), x, y, fold, rng())
    expected = np.full(len(x), y.mean()) if kind == "constant" else y
    assert np.median(np.abs(predicted - expected)) < 0.02
    assert np.abs(predicted - 1e7).max() < 6
