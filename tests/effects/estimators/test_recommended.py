"""The choices and refusals of `recommended`. The gauntlet tests what they add up to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import make, rng, shared

from edusim import Cohort
from edusim.core.errors import CannotAnswer
from edusim.effects.numerics.layout import laid_out
from edusim.effects.numerics.scales import on_one_scale


def recommended(cohort, **parameters):
    return make("estimator", "recommended", **parameters)(cohort, rng())


def notes(estimate, kind):
    return [note.fields for note in estimate.notes if getattr(note, "kind", "") == kind]


def case(name, outcome, group, prior=(), **groupings):
    rows = pd.read_csv(shared(f"{name}.csv", "cases"))
    codes = {role: pd.factorize(rows[title])[0] for role, title in groupings.items()}
    return Cohort(rows[outcome].to_numpy(), rows[group].to_numpy(), rows[list(prior)], **codes)


def course(students=120, **columns):
    noise = rng(1).normal(size=(2, students))
    treated = np.arange(students) % 2 == 0
    exam = 70 + 6 * noise[0] + 5 * noise[1] + 3 * treated
    return Cohort(exam, treated, 60 + 10 * noise[:1].T, **columns)


def test_sections_that_hold_both_groups_are_compared_within():
    found = recommended(case("mixed-sections", "exam", "workshop", ["pretest"], cluster="section"))
    assert (found.value, found.se) == pytest.approx((-0.93, 1.63), abs=0.005)


def test_ten_of_ten_passing_is_no_finding():
    found = recommended(case("ten-of-ten-pass", "passed", "tutored", ["quiz1", "quiz2"]))
    assert found.inference(0.05).p > 0.1


def test_terms_count_by_their_students():
    found = recommended(case("three-terms-pass-fail", "passed", "treated", experiment="term"))
    assert found.value == pytest.approx(0.116, abs=0.0005)


@pytest.mark.parametrize("role", ["cluster", "block"])
def test_whole_sections_are_clusters_and_one_a_side_cannot_answer(role):
    whole = laid_out(course(**{role: np.arange(120) % 6}))
    assert whole.block is None
    assert len(set(whole.cluster)) == 6
    with pytest.raises(CannotAnswer, match="one cluster or section"):
        recommended(course(**{role: np.arange(120) % 2}))


def test_groups_that_do_not_overlap_cannot_answer():
    cohort = course()
    with pytest.raises(CannotAnswer, match="do not overlap"):
        recommended(replace(cohort, treated=cohort.prior[:, 0] > 60))


def test_a_plain_class_gets_ancova_whatever_the_effect():
    for effect in (0, 50):
        cohort = course()
        cohort = replace(cohort, outcome=cohort.outcome + effect * cohort.treated)
        found, plain = recommended(cohort), make("estimator", "ancova")(cohort, rng())
        assert (found.value, found.se) == pytest.approx((plain.value, plain.se))
        assert found.chosen == "ancova"


@pytest.mark.parametrize(
    ("changes", "method"),
    [
        ({"prior": None, "prior_names": ()}, "raw"),
        ({"prior": None, "prior_names": (), "prediction": course().prior[:, 0]}, "reloop"),
        ({"remnant": course(50)}, "reloop"),
        ({"received": np.arange(120) % 4 == 0}, "complier"),
        ({"prior": rng(2).normal(size=(120, 61)), "prior_names": ()}, "added-value-corrected"),
    ],
)
def test_the_method_follows_the_shape_of_the_data(changes, method):
    assert recommended(replace(course(), **changes)).chosen == method


def test_a_thin_term_is_left_out_by_number():
    cohort = course(experiment=np.repeat([0, 1, 2], [60, 58, 2]))
    found = recommended(cohort)
    assert [each.number for each in found.left_out] == [2]
    assert found.value == pytest.approx(recommended(cohort.take(np.arange(118))).value)


def test_uneven_terms_count_by_their_students_in_value_error_and_df():
    cohort = course(experiment=np.repeat([0, 1], [100, 20]))
    large, small = (recommended(cohort.take(cohort.experiment == term)) for term in (0, 1))
    parts = np.array([5 / 6 * large.se, 1 / 6 * small.se]) ** 2
    found = recommended(cohort)
    assert found.value == pytest.approx(5 / 6 * large.value + 1 / 6 * small.value)
    assert found.se == pytest.approx(parts.sum() ** 0.5)
    assert found.df == pytest.approx(parts.sum() ** 2 / (parts**2 / [large.df, small.df]).sum())


def test_a_term_that_everyone_passed_still_counts():
    passed = np.concatenate([np.tile([1, 0, 1, 1], 15), np.ones(60)])
    cohort = Cohort(passed, np.arange(120) % 2 == 0, experiment=np.arange(120) // 60)
    assert recommended(cohort).value == pytest.approx(0.25)


def test_only_other_marks_make_another_scale():
    term = np.arange(120) // 60
    cohort = course(experiment=term)
    exam = cohort.outcome
    with_absentee = np.where(np.arange(120) == 3, 0, exam)
    more_alike = np.where(term, exam, 70 + (exam - 70) / 2)
    for same in (with_absentee, more_alike):
        assert not on_one_scale(replace(cohort, outcome=same))[1]
    found = recommended(replace(cohort, outcome=np.where(term, exam, exam / 5)))
    assert notes(found, "rescaled") == [{"number": 1}]
    assert found.value == pytest.approx(recommended(cohort).value, rel=0.15)


def test_reliability_takes_no_demographics_for_grades():
    ability, home, *noise = rng().normal(size=(9, 400))
    columns = {
        "quiz": ability + 0.6 * noise[0],
        "midterm": ability + 0.6 * noise[1],
        "Parent_income": ability + noise[2],
        "honours": ability > 0,
        **{f"survey {k}": home + 0.3 * noise[3 + k] for k in range(3)},
    }
    prior = np.column_stack(list(columns.values()))
    cohort = Cohort(ability + noise[6], np.arange(400) % 2, prior, tuple(columns))
    (note,) = make("estimator", "ancova-reliability")(cohort, rng()).notes
    assert note.startswith("takes quiz, midterm as")
