"""What `analyze` prints is what a study gets from the estimators that its audit runs."""

import numpy as np
import pandas as pd
import pytest
from helpers import rng, shared

import edusim
from edusim.gradebooks.audit import of_answer

ROLES = {"outcome": "exam", "prior": ["pretest"]}
SPLITS = {
    "arms": {"group": "format", "control": "lecture"},
    "subgroups": {"by": "year"},
    "terms": {"experiment": "term"},
}
QUICK = {"predictor": "ridge", "splits": 2}
METHODS = {
    **{name: {} for name in ["recommended", "raw", "gain", "rank", "ancova", "lin", "ipw"]},
    "added-value": {"predictor": "ridge"},
    "added-value-corrected": QUICK,
    "aipw": QUICK,
}


def course(students=600):
    random = rng(3)
    pretest = random.normal(60, 10, students)
    form = random.choice(["lecture", "lab", "video"], students)
    term = np.repeat(["a", "b", "c"], [students - 203, 200, 3])
    gain = (form != "lecture") * np.where(term == "a", 2, 9)
    return pd.DataFrame(
        {
            "pretest": pretest,
            "format": form,
            "workshop": (form != "lecture") * 1,
            "year": random.choice(["first", "later"], students),
            "term": term,
            "exam": 0.7 * pretest + gain + random.normal(20, 8, students),
        }
    )


def in_a_study(analysis):
    cohort = analysis.reading.cohort

    class AsItWas(edusim.World):
        def draw(self, rng):
            none = np.zeros(len(cohort))
            return cohort, edusim.Truth(none, none, arms={} if cohort.arm is None else {2: none})

    scenario = {"world": AsItWas, "methods": analysis.methods, "seed": 0}
    return edusim.run(scenario, replications=2, jobs=1).replicates.query("replicate == 0")


@pytest.mark.parametrize(
    "splits", ["arms", "subgroups", "terms", "arms terms", "subgroups terms", " ".join(SPLITS)]
)
@pytest.mark.parametrize("first", ["recommended", "ancova"])
def test_the_table_is_a_studys_first_replicate(splits, first):
    options = {"group": "workshop"}
    for split in splits.split():
        options |= SPLITS[split]
    methods = {first: {}} | (METHODS if first == "recommended" else {})
    rows = course().query("term != 'c'")
    analysis = edusim.analyze(rows, **ROLES, **options, methods=methods)
    simulated = in_a_study(analysis)
    for column in ("estimate", "low", "p"):
        assert np.isin(analysis.table[column].round(9), simulated[column].round(9)).all()
    headline = analysis.table[analysis.table["method"].str.startswith(first)]
    assert sorted(headline["p"]) == pytest.approx(sorted(simulated.query("method == @first")["p"]))


def test_the_audit_gets_the_very_same_estimators(monkeypatch):
    audited = []
    evaluate = of_answer.evaluate

    def watched(scenario, *arguments):
        audited.append(scenario.methods)
        return evaluate(scenario, *arguments)

    monkeypatch.setattr(of_answer, "evaluate", watched)
    options = SPLITS["arms"] | SPLITS["terms"]
    analysis = edusim.analyze(course(), **ROLES, **options, methods=["ancova"], replications=4)
    assert audited == [analysis.methods] * 2
    assert list(analysis.audit["method"]) == ["ancova (lab)", "ancova (video)"]
    assert "holds" not in analysis.files()["report.html"]
    assert len(audited) == 2


def test_the_shared_uneven_terms_have_one_answer():
    roles = {"outcome": "exam", "group": "group", "prior": ["pre"], "experiment": "term"}
    analysis = edusim.analyze(
        shared("0.2.0/uneven-terms.csv", "cases"), **roles, methods=["ancova"]
    )
    assert round(analysis.table["estimate"][0], 2) == 3.69
    assert round(in_a_study(analysis).query("estimand == 'everyone'")["estimate"].item(), 2) == 3.69


def test_a_thin_term_is_left_out_of_every_method():
    analysis = edusim.analyze(course(), **ROLES, group="workshop", experiment="term")
    assert set(analysis.table.query("method.str.contains('recommended|overall')")["n"]) == {597}
    assert "recommended: c is left out" in " ".join(analysis.notes)


def test_the_audit_has_the_tables_terms_and_judges_every_method_on_them():
    rows = course().query("term != 'c'")
    apart = rows["term"] == "b"
    rows.loc[apart, "workshop"] = (rows["pretest"] > 60) * 1
    asked = {"group": "workshop", "experiment": "term", "methods": ["recommended", "pooled"]}
    analysis = edusim.analyze(rows, **ROLES, **asked, replications=10)
    alone = edusim.analyze(rows[~apart], **ROLES, **asked, replications=10)
    pd.testing.assert_frame_equal(analysis.audit, alone.audit)
    assert list(analysis.audit["method"]) == ["recommended", "pooled"]


def test_a_bug_in_a_plug_in_drops_no_term():
    def buggy(cohort, rng):
        return edusim.Estimate([1.0][len(cohort) > 300], 1.0)

    with pytest.raises(edusim.InputError, match="buggy: IndexError"):
        edusim.analyze(course(), **ROLES, group="workshop", experiment="term", methods=[buggy])
