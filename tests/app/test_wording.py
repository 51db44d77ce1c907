import io
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from edusim.app.choices import offer_for
from edusim.core.errors import InputError
from edusim.core.sources import Content

answers = pytest.importorskip("edusim.app.answers", exc_type=ImportError)
form = pytest.importorskip("edusim.app.form", exc_type=ImportError)

BASIC = {"outcome": "exam", "group": "workshop"}


def gradebook(students=120, **changes):
    rng = np.random.default_rng(0)
    marks = ("exam", "pretest", "clickers", "homework")
    rows = pd.DataFrame({name: rng.normal(60, 8, students).round(1) for name in marks})
    labels = {
        "workshop": [0, 1],
        "format": ["lecture", "lab", "online"],
        "campus": ["north", "south"],
        "room": [1, 2, 3, 4],
        "band": list("ABCD"),
    }
    rows = rows.assign(**{name: rng.choice(each, students) for name, each in labels.items()})
    rows.loc[:5, "pretest"] = np.nan
    return Content("class.csv", rows.assign(**changes).to_csv(index=False).encode())


def test_a_message_names_the_control():
    marks = Content("class.csv", b"exam,workshop\n50,1\n60,0\n70,1\n")
    error = answers.answer_to(BASIC | {"file": marks, "join": gradebook()})
    assert "the field “Match the two files by”" in str(error)
    assert (error.kind, error.fields) == ("question", {"join_on": []})


@pytest.mark.parametrize(
    ("changes", "chosen", "name", "value"),
    [
        ({"exam": lambda rows: [-99, *rows.exam[1:]]}, {}, "missing_code", "exam=-99"),
        ({"exam": lambda rows: [-99, *rows.exam[1:]]}, {}, "as_is", "exam"),
        ({"exam": lambda rows: ["oops", *rows.exam[1:]]}, {}, "missing_code", "exam=oops"),
        ({"workshop": ["control", "treatment"] * 60}, {}, "treated", "treatment"),
        ({}, {"group": "format"}, "control", "lecture"),
        ({}, {"prior": ("band",)}, "category", "band"),
        ({}, {"prior": ("band",)}, "letters", "A=4,B=3,C=2,D=1"),
    ],
)
def test_a_question_offers_a_reply_that_settles_it(changes, chosen, name, value):
    chosen = BASIC | chosen | {"file": gradebook(**changes), "methods": ("raw",)}
    error = answers.answer_to(chosen)
    assert isinstance(error, InputError)
    assert not any(sign in str(error) for sign in ("--", "`", "_", "outside the app"))
    assert value in error.fields[name]
    assert "<button" in str(answers.refusal_view(error))
    assert len(answers.analysis_of(chosen | {name: form.CONTROLS[name].setting(value)}).table)


@pytest.mark.slow
@pytest.mark.parametrize(
    "sent",
    [
        {"group": "workshop", "missing": "keep", "alpha": "0.1"},
        {"group": "format", "control": "lecture"},
        {"group": "workshop", "by": "campus", "block": "room"},
        {"group": "workshop", "experiment": "campus", "category": ["room"]},
        {"group": "workshop", "probability": "0.5", "prediction": "clickers"},
        {"activity": ["homework", "clickers"], "design": "preference", "fraction": "0.2"},
        {"activity": ["clickers", "homework"], "design": "top"},
        {"activity": ["clickers", "homework"], "design": "dose"},
    ],
)
def test_the_controls_give_the_commands_numbers(cli, sent):
    method = "added-value-corrected" if sent.get("design") == "dose" else "ancova"
    sent = {"outcome": "exam", "prior": ["pretest"], "methods": [method], **sent}
    file = gradebook()
    Path(file.name).write_bytes(file.data)
    line = ["analyze", file.name, "--csv", "--reps", "0"]
    for name, value in sent.items():
        for each in value if isinstance(value, list) else [value]:
            line += [f"--{form.CONTROLS[name].flag.name or name}", each]
    status, out, err = cli(shlex.join(line))
    assert status == 0, err
    chosen = {name: form.CONTROLS[name].setting(value) for name, value in sent.items()}
    table = answers.analysis_of(chosen | {"file": file}).table
    numbers = ["estimate", "se", "low", "high", "n"]
    np.testing.assert_allclose(table[numbers], pd.read_csv(io.StringIO(out))[numbers])


def test_two_columns_with_one_title_are_offered_and_told_apart():
    file = gradebook()
    twice = Content(file.name, file.data.replace(b"clickers,homework", b"Quiz,Quiz"))
    assert {"Quiz (column 3)", "Quiz (column 4)"} < offer_for({"file": twice}).columns.keys()
    chosen = {"group": "workshop", "methods": ("raw",)}
    by_place = answers.analysis_of(chosen | {"file": twice, "outcome": "Quiz (column 4)"})
    by_title = answers.analysis_of(chosen | {"file": file, "outcome": "homework"})
    assert by_place.table.equals(by_title.table)


def test_the_page_and_its_name_say_which_sheet_was_read():
    rows = pd.read_csv(io.BytesIO(gradebook().data))
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as sheets:
        for name in ("Autumn", "Spring"):
            rows.to_excel(sheets, sheet_name=name, index=False)
    chosen = BASIC | {"file": Content("marks.xlsx", workbook.getvalue()), "sheet": "Spring"}
    answer = answers.answer_to(chosen)
    assert "From marks.xlsx, sheet 'Spring'." in unescape(answer.page)
    assert answer.filename.startswith("marks-sheet-Spring-effect-of")
    assert f"<h1>The effect of {BASIC['group']} on {BASIC['outcome']}</h1>" in answer.page
