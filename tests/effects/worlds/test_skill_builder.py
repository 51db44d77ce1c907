import itertools

import numpy as np
import pytest
from helpers import Z, draw, make, rng


def test_defaults_match_the_real_experiments():
    cohort, truth = draw(kind="skill-builder", students=57_200)
    predicted = make("estimator", "rebar").before_splitting(cohort, rng()).prediction
    assert len(cohort) / 100 == pytest.approx(515, abs=3)
    assert truth.untreated.mean() == pytest.approx(0.8, abs=0.02)
    assert np.corrcoef(predicted, cohort.outcome)[0, 1] == pytest.approx(0.35, abs=0.03)


def test_the_population_effects_are_those_of_many_experiments():
    family = {"experiments": 2000, "students": 100, "effect": 0.05, "effect_between": 0.03}
    cohort, truth = draw(kind="skill-builder", **family)
    for outcome, (untreated, treated) in {
        None: (truth.untreated, truth.treated),
        **truth.outcomes,
    }.items():
        each = np.bincount(cohort.experiment, treated - untreated) / np.bincount(cohort.experiment)
        assert abs(each.mean() - truth.population[outcome]) < Z * each.std() / 2000**0.5
    assert truth.population[None] == pytest.approx(0.05, abs=0.001)


def test_completion_is_three_in_a_row_within_ten():
    _, truth = draw(kind="skill-builder", students=40_000, learning=0, quitting=0)
    chance = 1 / (1 + np.exp(-0.83 - truth.traits["ability"]))
    runs = [each for each in map("".join, itertools.product("01", repeat=10)) if "111" in each]
    counts = np.bincount([each.count("1") for each in runs])
    expected = sum(n * chance**k * (1 - chance) ** (10 - k) for k, n in enumerate(counts))
    assert abs(np.mean(truth.untreated - expected)) < Z * 0.4 / len(chance) ** 0.5
    assert set(truth.outcomes["speed"][0]) == {0, *(1 / k for k in range(3, 11))}


@pytest.mark.parametrize("kind", ["skill-builder", "course"])
def test_the_remnant_changes_nothing_in_the_experiment(kind):
    small, large = (
        draw(kind=kind, remnant={"students": n, "shift": n / 1000})[0] for n in (10, 2000)
    )
    assert (small.outcome == large.outcome).all()
    assert large.remnant.prior.mean() == pytest.approx(2, abs=0.1)


def test_terms_of_a_course_have_their_own_sections_and_a_ceiling_lowers_the_mean():
    points = {"mean": 85}
    cohort, truth = draw(
        experiments=300, sections=2, students=50, effect_between=0.2, points=points
    )
    assert len(set(cohort.cluster)) == 600
    assert truth.population[None] < 0.9 * 0.3 * 15
    assert np.mean(truth.treated - truth.untreated) == pytest.approx(
        truth.population[None], abs=0.5
    )
