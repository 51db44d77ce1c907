from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import edusim

PRIORS = "--prior prior_correct --prior prior_speed"
LINE = f"analyze trial.csv --outcome completion --group treated {PRIORS}"


@pytest.fixture
def trial():
    world = {"kind": "skill-builder", "experiments": 3}
    rows = edusim.sample({"world": world}).assign(
        experiment=lambda t: "set " + t["experiment"].astype(str)
    )
    rows.to_csv("trial.csv", index=False)
    edusim.sample({"world": world | {"effect": 0}, "seed": 1}).to_csv("past.csv", index=False)
    return rows


def test_a_trial_reports_its_arms_attrition_and_precision(trial):
    asked = {"outcome": "completion", "group": "treated", "prior": ["prior_correct", "prior_speed"]}
    analysis = edusim.analyze(trial, **asked, remnant="past.csv")
    table, notes = analysis.table.set_index("method"), " ".join(analysis.notes)
    test = chi2_contingency(pd.crosstab(trial["treated"], trial["completion"]), correction=False)
    extra = len(trial) * ((table["se"]["raw"] / table["se"]["reloop"]) ** 2 - 1)
    assert list(table.index[:2]) == ["recommended", "reloop"]
    assert f"χ² = {test.statistic:.3g}, p = {test.pvalue:.3g}" in notes
    assert f"{trial['treated'].sum()} treated" in notes
    assert f"reloop +{extra:.0f}" in notes
    assert "hidden factor" not in notes


def test_experiments_are_pooled_by_name(trial, cli):
    rows = cli(
        f"{LINE} --remnant past.csv --experiment experiment --method rebar --reps 3 --csv"
    ).out
    names = [line.partition(",")[0] for line in rows.splitlines()[1:]]
    assert names == ["rebar", "rebar: overall", "rebar: set 0", "rebar: set 1", "rebar: set 2"]


def test_a_remnants_categories_line_up_with_the_experiments():
    level = np.tile(["b", "c"], 20)
    score = (level == "c") * 10.0
    trial = pd.DataFrame(
        {"y": score + np.arange(40) % 5 / 7, "z": np.arange(40) % 3 == 0, "school": level}
    )
    past = pd.DataFrame({"Y": [*score, 0], "School": [*np.char.upper(level), "a"]}).assign(
        Y=lambda t: t.Y + 0.01
    )
    analysis = edusim.analyze(trial, outcome="y", group="z", prior=["school"], remnant=past)
    assert analysis.table.set_index("method")["se"]["rebar"] < 0.1


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda t: t.drop(columns="prior_speed"),
            "--remnant other.csv",
            "lacks the column 'prior_speed'",
        ),
        (
            lambda t: pd.concat([pd.read_csv("past.csv"), t[:9]]),
            "--remnant other.csv",
            "shares students",
        ),
        (lambda t: t[:1], "--remnant other.csv --id student", "shares 1 students"),
        (lambda t: t, "--probability 1", "probability: should be less than 1"),
        (lambda t: t, "--probability 0", "probability: should be greater than 0"),
        (lambda t: t, "--method rebar", "needs a remnant"),
    ],
)
def test_a_bad_trial_gets_one_message(trial, refused, change, options, message):
    change(trial).to_csv("other.csv", index=False)
    assert message in refused(f"{LINE} {options}")


def test_too_few_students_in_an_arm(trial):
    few = (
        (trial["treated"] == 0) | (trial["experiment"] != "set 2") | (trial.index > len(trial) - 3)
    )
    roles = {"outcome": "completion", "group": "treated", "prior": ["prior_correct"]}
    analysis = edusim.analyze(trial[few], **roles, remnant="past.csv", experiment="experiment")
    assert "set 2 is left out" in " ".join(analysis.notes)
    assert analysis.table["n"].max() == (trial["experiment"] != "set 2").sum()


def test_pool_prints_the_table_and_draws_the_forest(cli):
    Path("studies.csv").write_text("Study;Estimate;SE\n<b>A;0,3;0,1\n=B;0,1;0,2\n")
    lines = cli("pool studies.csv --csv --out page").out.splitlines()
    assert [line.split(",")[0] for line in lines] == ["study", "<b>A", "'=B", "overall"]
    assert "<b>A" not in Path("page/report.html").read_text()
    assert "overall mean" in Path("page/figures/forest-plot.svg").read_text()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1", "at least two"),
        ("1,1\n2,0", "row 3: the standard error"),
        ("1,\n2,1", "row 2: the standard error"),
    ],
)
def test_a_bad_table_of_estimates_gets_one_message(refused, rows, message):
    Path("studies.csv").write_text(f"estimate,se\n{rows}\n")
    assert message in refused("pool studies.csv")
