"""The choices and refusals of `recommended`. The gauntlet tests what they add up to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import make, rng, shared
from kinds import compose

import edusim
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


def test_sections_that_differ_get_their_own_slopes():
    cohort = case("0.2.0/slopes-differ", "exam", "treated", ["pretest"], block="section")
    assert recommended(cohort).value == pytest.approx(0.07, abs=0.02)


def test_own_pretests_give_least_squares_with_own_slopes():
    section = np.arange(240) // 60
    grade, luck = rng(2).normal(size=(2, 240))
    treated = rng(3).random(240) < 0.5
    cohort = Cohort(grade + 0.3 * luck, treated, (grade * 3.0**section)[:, None], block=section)
    own = section[:, None] == np.arange(4)
    fit = sm.OLS(cohort.outcome, np.column_stack([treated, own, own * cohort.prior])).fit(
        "pinv", "HC2"
    )
    found = recommended(cohort)
    assert (found.value, found.se) == pytest.approx((fit.params[0], fit.bse[0]))


def test_no_choice_depends_on_the_effect():
    for seed in range(20):
        cohort, _ = edusim.make(**compose(seed, students=400)).draw(rng())
        if cohort.experiment is None and len(np.unique(cohort.outcome)) > 2:
            shifted = replace(cohort, outcome=cohort.outcome + 2 * cohort.treated)
            before, after = (recommended(each).inference(0.05) for each in (cohort, shifted))
            assert (after.low, after.high) == pytest.approx((before.low + 2, before.high + 2))


def test_a_returning_teacher_is_one_unit_and_a_reused_letter_is_not():
    term = np.arange(120) // 30
    teachers = laid_out(course(cluster=np.arange(120) % 6, experiment=term))
    assert len(set(teachers.cluster)) == 6
    letters = laid_out(course(cluster=(np.arange(120) + term) % 2, experiment=term))
    assert len(set(letters.cluster)) == 8


def test_long_numbers_serve_as_clusters():
    small = np.arange(120) % 6
    long, short = (recommended(course(cluster=each)) for each in (10**15 + small, small))
    assert (long.value, long.se, long.df) == (short.value, short.se, short.df)


def test_a_few_tutors_leave_few_degrees_of_freedom():
    tutor = np.where(np.arange(120) % 2 == 0, np.arange(120) // 24, -1)
    cohort = course(cluster=tutor)
    assert len(set(cohort.cluster)) == 5 + 60
    assert 4 <= recommended(cohort).df < 7


@pytest.mark.parametrize("side", [1, -1])
def test_a_long_tail_stretches_one_end_and_the_test_agrees(side):
    treated = np.arange(300) < 30
    cohort = Cohort(side * np.exp(rng().normal(size=300)), treated)
    found, welch = (
        make("estimator", m)(cohort, rng()).inference(0.05) for m in ("recommended", "raw")
    )
    short, long = (found.low, found.high)[::side]
    assert side * long > 1.05 * max(side * welch.low, side * welch.high)
    for limit in (short, long):
        at_limit = recommended(replace(cohort, outcome=cohort.outcome - limit * treated))
        assert at_limit.inference(0.05).p == pytest.approx(0.05)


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
