from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import shared

import edusim

COLUMNS = "--outcome exam --group treated --prior prior_1"


@pytest.fixture
def course():
    return edusim.sample({"world": {"kind": "course", "students": 40}})


@pytest.mark.parametrize("row", range(20))
def test_real_courses_match_statsmodels(row):
    case = pd.read_csv(shared("courses/expected.csv")).iloc[row]
    data = shared(f"courses/{case.file}")
    if isinstance(case.subset, str):
        data = pd.read_csv(data).query(case.subset)
    group, treated = case.treated_if.replace("'", "").split(" == ")
    terms = case.covariates.split(" + ")
    table = edusim.analyze(
        data,
        outcome=case.outcome,
        group=group,
        treated=treated,
        as_is=["teacher"] if case.file == "star_k.csv" else [],  # these errors ignore classes
        block="none",
        prior=[term for term in terms if "(" not in term],
        category=[term[2:-1] for term in terms if "(" in term],
        methods={"raw": {}, "ancova": {}, "added-value": {"predictor": "linear"}},
    ).table.set_index("method")
    found = [*table["estimate"], *table["se"], *table.loc["raw", ["low", "high", "p", "n"]]]
    expected = ["raw_diff", "ancova", "added_value_ols", "welch_se", "ancova_se_hc2"]
    expected += ["added_value_welch_se", "welch_lo", "welch_hi", "welch_p", "n"]
    assert found == pytest.approx(list(case[expected]), abs=1e-8, rel=0)


def test_collinear_columns_are_dropped_by_name(course):
    course["total"] = course["prior_1"] + course["prior_2"]
    both, two = (
        edusim.analyze(course, outcome="exam", group="treated", prior=prior)
        for prior in (["prior_1", "prior_2", "total"], ["prior_1", "prior_2"])
    )
    assert "collinear with earlier priors: total." in " ".join(both.notes)
    pd.testing.assert_frame_equal(both.table, two.table)


def test_missing_priors_are_counted_or_kept(course):
    course.loc[course.index[course["treated"] == 1][:3], "prior_1"] = np.nan
    columns = {"outcome": "exam", "group": "treated", "prior": ["prior_1"]}
    dropped = edusim.analyze(course, **columns)
    assert set(dropped.table["n"]) == {37}
    assert "missing values: 3 treated, 0 control" in repr(dropped)
    assert set(edusim.analyze(course, **columns, missing="keep").table["n"]) == {40}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, "--prior prior_9", "unknown column 'prior_9'"),
        ({}, "--prior exam", "both the outcome and a prior"),
        ({}, "--method ancove", "Did you mean 'ancova'"),
        ({}, "--alpha 5", "alpha: should be less than 1"),
        ({}, "--cluster treated", "one cluster"),
        ({}, "--category student", "identifies students"),
        ({"exam": 3}, "", "'exam' is constant"),
        ({"treated": 1}, "", "One group is empty"),
        ({"treated": [1] + [0] * 39}, "", "treated group has only one student"),
        ({"prior_1": np.nan}, "", "'prior_1' is empty"),
        (
            {f"x{k}": np.random.default_rng(k).normal(size=40) for k in range(45)},
            " ".join(f"--prior x{k}" for k in range(45)) + " --method ancova",
            "46 covariates are too many for 40 students",
        ),
    ],
)
def test_bad_data_gets_one_message(refused, course, change, options, message):
    course.assign(**change).to_csv("class.csv", index=False)
    assert message in refused(f"analyze class.csv {COLUMNS} {options}")


def test_recommended_leads_and_each_answer_states_its_assumption():
    course = edusim.sample("added-value", set={"selection.strength": 0.7})
    analysis = edusim.analyze(course, outcome="exam", group="treated", prior=["prior_1", "prior_2"])
    notes, table = " ".join(analysis.notes), analysis.table.set_index("method")
    assert list(table.index[:2]) == ["recommended", "added-value-corrected"]
    assert all(f"{method} (" in notes for method in table.index.drop("raw"))
    assert "added-value shrinks" in notes
    assert "ancova-reliability" not in table.index
    asked = edusim.analyze(
        course, outcome="exam", group="treated", prior="prior_1", reliability=0.6
    )
    assert "ancova and ancova-reliability answer under rival" in " ".join(asked.notes)
    means = analysis.added_values.groupby("group")["added_value"].mean()
    assert means["treated = 1"] - means["treated = 0"] == pytest.approx(
        table["estimate"]["added-value"]
    )


@pytest.mark.parametrize(("design", "rows"), [("preference", 4), ("top", 8), ("dose", 2)])
def test_designs_form_groups_from_activities(cli, design, rows):
    edusim.sample("verdict/preference").to_csv("class.csv", index=False)
    line = (
        "analyze class.csv --outcome exam --prior prior_1 --activity clickers --activity homework"
    )
    outcome = cli(
        f"{line} --design {design} --csv --out page --added-values added.csv --id student"
    )
    assert len(outcome.out.splitlines()) == rows + 1
    assert list(pd.read_csv("added.csv")["id"]) == list(range(1, 206))
    page = Path("page/report.html").read_text()
    assert all(part in page for part in ("Pareto front", "Importance", "out-of-fold", "Furthest"))
    assert ('alt="Preference"' in page) == (design == "preference")
