import io
import pickle
import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edusim
from edusim.app.choices import reading
from edusim.core.errors import InputError
from edusim.core.sources import Content
from edusim.core.wording import speaking

answers = pytest.importorskip("edusim.app.answers", exc_type=ImportError)
form = pytest.importorskip("edusim.app.form", exc_type=ImportError)
controls = pytest.importorskip("edusim.app.controls", exc_type=ImportError)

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


def analysis_of(chosen):
    return edusim.analyze(**chosen)


def answer_to(chosen):
    with speaking(controls.as_control):
        try:
            return next(answers.answering(chosen))
        except InputError as error:
            return error


def test_a_message_names_the_control():
    marks = Content("class.csv", b"exam,workshop\n50,1\n60,0\n70,1\n")
    error = answer_to(BASIC | {"file": marks, "join": gradebook()})
    assert "the field “Match the two files by”" in str(error)
    assert (error.kind, error.fields) == ("question", {"join_on": []})


@pytest.mark.parametrize(
    ("changes", "chosen", "name", "value"),
    [
        ({"exam": lambda rows: [-99, *rows.exam[1:]]}, {}, "missing_code", "exam=-99"),
        ({"exam": lambda rows: [-99, *rows.exam[1:]]}, {}, "as_is", "exam=-99"),
        ({"exam": lambda rows: ["oops", *rows.exam[1:]]}, {}, "missing_code", "exam=oops"),
        ({"workshop": ["control", "treatment"] * 60}, {}, "treated", "treatment"),
        ({}, {"group": "format"}, "control", "lecture"),
        ({}, {"prior": ("band",)}, "category", "band"),
        ({}, {"prior": ("band",)}, "letters", "A=4,B=3,C=2,D=1"),
        ({}, {"alpha": "0.95"}, "alpha", "0.05"),
    ],
)
def test_a_question_offers_a_reply_that_settles_it(changes, chosen, name, value):
    chosen = BASIC | chosen | {"file": gradebook(**changes), "methods": ("raw",)}
    error = answer_to(chosen)
    assert isinstance(error, InputError)
    assert not any(sign in str(error) for sign in ("--", "`", "_", "outside the app"))
    assert value in error.fields[name]
    assert "<button" in str(answers.refusal_view(error, chosen))
    assert len(analysis_of(chosen | {name: form.CONTROLS[name].setting(value)}).table)


@pytest.mark.parametrize(
    ("changes", "chosen", "other_way", "claim"),
    [
        (
            {"exam": lambda rows: [-99, *rows.exam[1:]]},
            {},
            "means missing",
            "-99 in “exam” is real",
        ),
        (
            {"total": lambda rows: rows.exam + rows.homework},
            {"prior": ("total", "clickers")},
            "Leave “total” out",
            "“total” is from before the treatment",
        ),
        (
            {"id": range(70001, 70121)},
            {"prior": ("id",)},
            "Leave “id” out",
            "what it was chosen for",
        ),
        (
            {"teacher": lambda rows: rows.workshop.map({0: "Ng", 1: "Roy"})},
            {},
            "Choose a corrected",
            "“teacher” does not hold classes",
        ),
    ],
)
def test_overruling_says_what_is_claimed_and_follows_another_way(changes, chosen, other_way, claim):
    chosen = BASIC | chosen | {"file": gradebook(**changes), "methods": ("raw",)}
    error = pickle.loads(pickle.dumps(answer_to(chosen)))
    first, last = re.findall("<button.*?>(.*?)</button>", str(answers.refusal_view(error, chosen)))
    assert other_way in first
    assert last.startswith("I am sure that")
    assert claim in last


def test_naming_students_is_said_to_reach_the_download():
    assert "names and marks" in form.CONTROLS["id"].help
    answer = answers.Answer("<body></body>", "page.html", [])
    assert "names and marks" in str(answers.answer_view(answer, {"id": "name"}))
    assert "names and marks" not in str(answers.answer_view(answer, {}))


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
    table = analysis_of(chosen | {"file": file}).table
    numbers = ["estimate", "se", "low", "high", "n"]
    np.testing.assert_allclose(table[numbers], pd.read_csv(io.StringIO(out))[numbers])


def test_two_columns_with_one_title_are_offered_and_told_apart():
    file = gradebook()
    twice = Content(file.name, file.data.replace(b"clickers,homework", b"Quiz,Quiz"))
    assert {"Quiz (column 3)", "Quiz (column 4)"} < next(reading({"file": twice})).columns.keys()
    chosen = {"group": "workshop", "methods": ("raw",)}
    by_place = analysis_of(chosen | {"file": twice, "outcome": "Quiz (column 4)"})
    by_title = analysis_of(chosen | {"file": file, "outcome": "homework"})
    assert by_place.table.equals(by_title.table)


def test_the_page_and_its_name_say_which_sheet_was_read():
    rows = pd.read_csv(io.BytesIO(gradebook().data))
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as sheets:
        for name in ("Autumn", "Spring"):
            rows.to_excel(sheets, sheet_name=name, index=False)
    chosen = BASIC | {"file": Content("marks.xlsx", workbook.getvalue()), "sheet": "Spring"}
    answer = answer_to(chosen)
    assert "From marks.xlsx, sheet 'Spring'." in unescape(answer.page)
    assert answer.filename.startswith("marks-sheet-Spring-effect-of")
    assert f"<h1>The effect of {BASIC['group']} on {BASIC['outcome']}</h1>" in answer.page
