"""Answer logs and item tables, as other programs write them."""

import numpy as np
import pandas as pd
import pytest
from helpers import make, rng, shared
from scipy.special import expit

import edusim
from edusim import InputError
from edusim.drills.logs.reading import LogOptions, read_log


def read(source, skill=None):
    return read_log(LogOptions(file=source, skill=skill))


def test_the_shared_files():
    assert len(read(shared("../cases/datashop.txt")).correct) == 120
    assert abs(edusim.fit(shared("../cases/row-per-skill.csv")).table["auc"] - 0.5).max() < 0.06
    items = make("world", "drill", items=str(shared("../cases/mirt-items.csv"))).material.items
    assert list(items.c) == [0.25] * 8


@pytest.mark.parametrize("numbered", [True, False])
def test_a_transaction_export_counts_first_attempts(numbered):
    attempts = [["CORRECT"], ["HINT", "CORRECT"], ["STUDY"], ["INCORRECT", "HINT", "CORRECT"]]
    skills = [("area", "sum"), ("sum", "area"), ("", ""), ("area", "")]
    rows = [
        (
            f"Stu_{k}",
            f"2025-03-04 09:0{step}:0{n}",
            f"P{step // 2}",
            1,
            f"box{step % 2}",
            n + 1,
            outcome,
            "Single-KC",
            *skills[step],
        )
        for k in range(12)
        for step in (3, 1, 0, 2)
        for n, outcome in enumerate(attempts[step])
    ]
    titles = ["Anon Student Id", "Time", "Problem Name", "Problem View", "Step Name"]
    titles += ["Attempt At Step", "Outcome", "KC (Single-KC)", "KC (Mine)", "KC (Mine)"]
    table = pd.DataFrame(rows, columns=titles)
    if not numbered:
        table = table.drop(columns="Attempt At Step")
    table.to_csv("tx.txt", sep="\t", index=False)
    log = read("tx.txt")
    np.testing.assert_array_equal(log.correct, [1, 0, np.nan, 0] * 12)
    assert len(log.item_names) == 4
    assert list(log.skill[:4]) == [2, 2, 0, 1]
    assert not read("tx.txt", "KC (Single-KC)").skill.any()


def test_a_step_export_needs_no_options():
    steps = {
        "Problem Name": ["P1", "P1", "P2"] * 12,
        "Step Name": ["x", "y", "x"] * 12,
        "First Attempt": ["hint", "correct", "incorrect"] * 12,
        "KC (Default)": ["a~~b", "b~~a", ""] * 12,
    }
    log = read(pd.DataFrame({"Anon Student Id": np.arange(36) // 3, **steps}))
    assert list(log.correct) == [0, 1, 0] * 12
    assert list(log.item[:3]) == [0, 1, 2]
    assert list(log.skill[:3]) == [1, 1, 0]


def coin_flips(seed=0):
    place = np.arange(240)
    marks = rng(seed).integers(2, size=240)
    return pd.DataFrame({"learner": place // 12, "item": place % 8, "correct": marks})


@pytest.mark.parametrize("order", ["none", "of answers", "of rows", "by skill"])
def test_a_row_for_each_skill_is_one_answer(order):
    answers = coin_flips()
    rows = pd.concat([answers.assign(skill="add"), answers.assign(skill="carry")])
    if order != "by skill":
        rows = rows.sort_index(kind="stable")
    if order.startswith("of"):
        rows["order"] = rows.index if order == "of answers" else np.arange(len(rows))
    assert list(read(rows.reset_index(drop=True)).correct) == list(answers["correct"])


def test_skills_that_share_names_of_items_keep_their_answers():
    rows = pd.concat([coin_flips().assign(skill="add"), coin_flips(1).assign(skill="carry")])
    assert len(read(rows).correct) == 480


def test_copies_with_no_column_of_skills_are_questioned():
    rows = pd.concat([coin_flips().assign(topic=name) for name in ("add", "carry")])
    with pytest.raises(InputError, match="their column with `skill`"):
        read(rows.sort_index(kind="stable").reset_index(drop=True))


def test_slopes_and_intercepts_give_mirts_chances():
    table = pd.DataFrame({"a1": [0.8, 2], "d": [1, -0.5], "g": [0.2, 0.1], "u": 1, "topic": "x"})
    world = make("world", "drill", items=table)
    expected = table["g"] + (1 - table["g"]) * expit(table["a1"] * 0.7 + table["d"])
    assert list(world.material.items.chance(0.7)) == pytest.approx(list(expected))
    assert "not used: 'topic'" in " ".join(world.notes())


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"b": [0, 1], "u": 0.9}, "upper asymptote u"),
        ({"a1": [1, 2], "a2": 1, "d": 0}, "several abilities"),
        ({"a1": [1, 0], "d": 0}, "not a slope"),
    ],
)
def test_items_of_another_model_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        make("world", "drill", items=pd.DataFrame(columns))
