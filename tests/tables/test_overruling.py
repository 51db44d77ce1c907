"""The reply that a message offers lifts the doubt that it stated, and no other."""

import numpy as np
import pandas as pd
import pytest

import edusim
from edusim.core.errors import InputError

ROLES = {"outcome": "exam", "group": "club", "methods": ["raw"]}


def course():
    rng = np.random.default_rng(0)
    marks = {name: rng.normal(60, 8, 80).round(1) for name in ("exam", "pretest")}
    return pd.DataFrame(marks).assign(club=np.arange(80) % 2)


def replies_needed(rows, **options):
    replies = []
    for _ in range(5):
        try:
            return replies, edusim.analyze(rows, **ROLES, **options, as_is=replies)
        except InputError as error:
            (reply,) = error.fields["as_is"]
            assert f"as_is={reply!r}" in str(error)
            replies = [*replies, reply]
    raise AssertionError(replies)


@pytest.mark.parametrize("title", ["mark", "mark (max=100)", "mark=earlier"])
def test_a_code_that_is_real_does_not_excuse_a_total(title):
    rows = course()
    rows[title] = 0.7 * rows["exam"] + 0.3 * rows["pretest"]
    rows.loc[:1, title] = -1
    replies, one_by_one = replies_needed(rows, prior=["pretest", title])
    assert replies == [f"{title}=-1", f"{title}=earlier"]
    bare = edusim.analyze(rows, **ROLES, prior=["pretest", title], as_is=title)
    assert bare.table.equals(one_by_one.table)
    for analysis in (bare, one_by_one):
        assert f"-1 in “{title}” is real" in analysis.box.scope
        assert "does not contain the exam" in analysis.box.scope


def test_a_real_code_in_the_outcome_does_not_hide_a_total():
    rows = course().assign(mark=lambda rows: 0.7 * rows["exam"] + 0.3 * rows["pretest"])
    rows.loc[:1, "exam"] = -99
    assert replies_needed(rows, prior=["mark"])[0] == ["exam=-99", "mark=earlier"]


def test_one_odd_value_does_not_excuse_the_next():
    rows = course()
    rows.loc[:3, "exam"] = [-99, 999, 750, 0.75]
    replies, _ = replies_needed(rows)
    assert set(replies) == {"exam=-99", "exam=999", "exam=large", "exam=fractions"}


def test_namesakes_do_not_excuse_a_copied_row():
    rows = course().assign(name=[f"Ann Lee{'s' * each}" for each in range(80)])
    rows.loc[1, "name"] = rows.loc[0, "name"]
    assert replies_needed(rows)[0] == ["name=namesakes"]
    with pytest.raises(InputError, match="one student is"):
        edusim.analyze(pd.concat([rows, rows[5:6]]), **ROLES, as_is="name=namesakes")


def test_keeping_one_row_of_a_further_file_keeps_no_other():
    rows = course().assign(name=[f"Ann Lee{'s' * each}" for each in range(80)])
    further = rows[["name", "pretest"]].assign(quiz=rows["pretest"][::-1].to_numpy())
    further.loc[80] = ["Max", *further[["pretest", "quiz"]].max()]
    further.loc[81] = ["Test Student", 50, 50]
    replies, analysis = replies_needed(rows.drop(columns="pretest"), join=further, join_on="name")
    assert [each.rpartition("-")[0] for each in replies] == ["name=row"]
    assert any("Rows left out" in note for note in analysis.reading.notes)


def test_a_misspelt_column_is_refused_with_a_doubt_too():
    with pytest.raises(InputError, match="unknown column 'exma'"):
        edusim.analyze(course(), **ROLES, as_is="exma=-1")
