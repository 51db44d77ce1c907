"""Students drawn from a model of a real course."""

import numpy as np
import pandas as pd
import pytest
from helpers import draw, make, rng

import edusim
from edusim.gradebooks.worlds.seats import shared_share

COLUMNS = {"kind": "gradebook", "outcome": "exam", "group": "treated", "effect": 0}


def gradebook(students=600):
    random = rng(1)
    quiz = random.normal(size=students)
    track = random.choice(["arts", "law", "science"], students, p=[0.5, 0.3, 0.2])
    exam = quiz + 0.5 * quiz**2 + (track == "law") + random.normal(0, 0.7, students)
    treated = (random.random(students) < 0.5).astype(int)
    return pd.DataFrame(
        {"quiz": quiz, "track": track, "exam": np.minimum(exam, 3), "treated": treated}
    )


def test_marginals_categories_and_curves_are_kept_and_nobody_is_repeated():
    world = {"file": gradebook(), "prior": ["quiz", "track"], "by": "track", **COLUMNS}
    real, _ = draw(**world)
    new, _ = draw(students=20_000, **world)
    assert len(np.unique(np.vstack([real.prior, new.prior]), axis=0)) > 20_590
    rows = [np.column_stack([each.prior, each.outcome]) for each in (real, new)]
    assert not set(map(tuple, rows[0])) & set(map(tuple, rows[1]))
    assert rows[1].mean(axis=0) == pytest.approx(rows[0].mean(axis=0), abs=0.04)
    assert np.corrcoef(rows[1].T) == pytest.approx(np.corrcoef(rows[0].T), abs=0.04)
    assert set(new.prior[:, 1:].sum(axis=1)) == {0, 1}
    assert np.mean(new.subgroup == new.prior[:, 1:] @ [1, 2]) > 0.98
    assert np.mean(new.outcome > 2.9) == pytest.approx(np.mean(real.outcome > 2.9), abs=0.01)
    bends = [np.polyfit(each.prior[:, 0], each.outcome, 2)[0] for each in (real, new)]
    assert bends[1] == pytest.approx(bends[0], abs=0.05)


@pytest.mark.parametrize("role", ["cluster", "block"])
def test_there_are_more_sections_of_like_size_and_shared_variance(role):
    file = gradebook()
    file["room"] = np.arange(600) // 20
    file["year"] = file["room"] % 3
    file["exam"] += rng(2).normal(0, 0.8, 30)[file["room"]]
    if role == "cluster":
        file["treated"] = file["room"] % 2
    world = {"file": file, "prior": ["quiz", "year"], role: "room", **COLUMNS}
    real, _ = draw(**world)
    new, _ = draw(students=20_000, **world)
    section = getattr(new, role)
    assert np.bincount(section).tolist() == [20] * 1000
    assert shared_share(new.prior[:, 1], section) == pytest.approx(1)
    assert (shared_share(new.treated * 1.0, section) > 0.99) == (role == "cluster")
    wanted = shared_share(real.outcome, getattr(real, role))
    assert shared_share(new.outcome, section) == pytest.approx(wanted, abs=0.05)


def test_the_key_draws_at_any_size_even_with_no_prior_and_two_values():
    file = gradebook(40)
    file["exam"] = (file["exam"] > 0.5).astype(int)
    cohort, _ = draw(file=file, drawn=True, students=20, **COLUMNS)
    assert (len(cohort), set(cohort.outcome)) == (20, {0, 1})
    cohort, _ = draw(file=file, drawn=True, prior=["quiz"], **COLUMNS)
    assert not np.isin(cohort.prior, file["quiz"]).all()


def test_the_overview_leaves_out_a_rare_category():
    file = gradebook(60)
    file.loc[:1, "track"] = "zoology"
    world = make("world", file=file, prior=["quiz", "track"], drawn=True, **COLUMNS)
    names = {row[0] for row in world.overview().rows}
    assert names == {"quiz", "track=law", "track=science", "exam"}


def test_too_few_students_for_a_model_are_refused():
    file = gradebook(8).assign(treated=[0, 1] * 4)
    with pytest.raises(edusim.InputError, match="has 8 complete cases"):
        draw(file=file, students=50, **COLUMNS)


@pytest.mark.slow
def test_power_goes_beyond_a_small_class_and_meets_the_formula():
    file = gradebook(40).assign(treated=[0, 1] * 20)
    world = COLUMNS | {"file": file, "effect": 0.4, "floor": -50, "ceiling": 50}
    scenario = {"world": world, "methods": {"raw": {}}}
    found = edusim.power(scenario, solve="students", replications=2000, jobs=1)
    assert found.table["value"][0] == pytest.approx(4 * (2.8 / 0.4) ** 2, rel=0.12)
    assert any("drawn from a model of the 40" in note for note in found.notes)
