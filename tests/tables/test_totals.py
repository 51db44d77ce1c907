"""Totals of the outcome are asked about, and honest priors are not."""

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.core.errors import InputError
from edusim.tables.doubts.totals import Totals
from edusim.tables.reading import read_table


def honest_class(random, students, priors):
    """Priors of either sign: measures of one ability (r up to 0.76), or separate causes."""
    signs = random.choice([-1, 1], priors)
    noise = random.normal(size=(students, priors))
    if random.random() < 0.5:
        ability = random.normal(size=students)
        loadings = random.uniform(0.2, 0.85, priors)
        x = signs * (np.outer(ability, loadings) + noise * np.sqrt(1 - loadings**2))
        signal, explained = ability, 0.8
    else:
        x = noise
        weights = signs * random.uniform(0.5, 1, priors)
        signal, explained = x @ weights / np.linalg.norm(weights), random.uniform(0.3, 0.9)
    exam = explained**0.5 * signal + (1 - explained) ** 0.5 * random.normal(size=students)
    table = pd.DataFrame(60 + 10 * x).add_prefix("p")
    return table.assign(exam=60 + 10 * exam).round()


def with_total(random, table, share):
    """The total's coursework correlates 0.4 to 0.7 with the exam, and is not in the file."""
    r = random.uniform(0.4, 0.7)
    work = r * table["exam"] + 10 * (1 - r**2) ** 0.5 * random.normal(size=len(table))
    return table.assign(z=(share * table["exam"] + (1 - share) * work).round())


def flagged(table, titles=None, outcome="exam"):
    totals = Totals(read_table(table, [outcome]), outcome)
    return list(filter(totals.contain_outcome, titles or table.columns.drop(outcome)))


def rates(students, classes):
    """The shares of honest classes, and of totals that are 70% exam, that draw a question."""
    random = rng(students)
    asked = []
    for _ in range(classes):
        table = honest_class(random, students, random.choice([3, 5, 10, 20, 60]))
        total = with_total(random, table, 0.7)
        asked.append([bool(flagged(table)), bool(flagged(total, ["z"]))])
    return np.mean(asked, axis=0)


@pytest.mark.slow
@pytest.mark.parametrize(("students", "classes"), [(30, 1000), (60, 400), (200, 200), (2000, 50)])
def test_honest_priors_rarely_draw_a_question_and_totals_nearly_always(students, classes):
    honest, totals = rates(students, classes)
    assert honest <= 0.01
    assert totals >= 0.95


def test_priors_that_go_against_the_exam_make_no_total():
    x = rng().normal(size=(150, 4))
    table = pd.DataFrame(50 + 10 * x, columns=["entry", "late", "commute", "luck"])
    table["exam"] = 60 + x @ [6, -6, -6, 3]
    assert flagged(table.drop(columns="luck").round()) == []


def test_students_who_left_with_zeros_make_no_total():
    table = honest_class(rng(), 60, 3)
    table.iloc[:8] = 0
    assert flagged(table) == []


@pytest.mark.parametrize("course", ["por", "mat"])
def test_the_grade_of_the_term_before_is_honest(course):
    table = pd.read_csv(shared(f"courses/student-{course}.csv"), sep=";")
    assert flagged(table, outcome="G3") == []


def test_a_total_is_asked_about_without_its_parts_or_a_title():
    table = with_total(rng(1), honest_class(rng(), 80, 3), 0.75).assign(t=[0, 1] * 40)
    with pytest.raises(InputError, match="'z' is a total"):
        edusim.analyze(table, outcome="exam", group="t", prior=["p0", "z"])
    assert flagged(table.assign(place=table["exam"].rank(ascending=False))) == ["z", "place"]


def case(name):
    return shared(f"../cases/0.2.0/{name}.csv")


def test_the_cases():
    def estimate(name, **columns):
        table = edusim.analyze(case(name), outcome="exam", methods="ancova", **columns).table
        return table.set_index("method")["estimate"]["ancova"]

    priors = ["gpa", "absences_last_year", "job_hours"]
    assert estimate("false-total", group="t", prior=priors) == pytest.approx(5.665, abs=1e-3)
    with pytest.raises(InputError, match="'Module mark' is a total"):
        estimate("module-mark", group="treated", prior=["pretest", "Module mark"])
    without = estimate("module-mark", group="treated", prior="pretest")
    assert without == pytest.approx(3.8507, abs=1e-4)
