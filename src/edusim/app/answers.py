"""From what the controls hold to an answer, or to a question with its buttons."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from shiny import ui

import edusim
from edusim.app.choices import EXAMPLE, Chosen
from edusim.app.controls import LABELS, download, problem
from edusim.app.form import CONTROLS, texts_of
from edusim.core.errors import InputError
from edusim.core.phrases import listed
from edusim.gradebooks.result import Analysis
from edusim.tables.claims import claim
from edusim.tables.options import Code

_REPLIES = {
    "missing_code": "“{}” means missing",
    "treated": "“{}” had the treatment",
    "control": "Compare the others with “{}”",
    "activity": "“{}” is an amount: ask what more of it does",
    "category": "“{}” holds categories",
    "letters": "They are grades: {}",
    "join_on": "Match the files by “{}”",
    "keep_row": "I am sure that row {} is a student",
    "drop_row": "Leave out row {}",
    "sheet": "Read the sheet “{}”",
    "alpha": "Use {}",
}
_AUDIT_TRIES = 200
_LONGEST_NAME = 120


class Answer(NamedTuple):
    """What the app shows of an analysis."""

    page: str
    filename: str
    private: list[str]
    """Sentences that name students, and so stay off the page."""


def lacking(chosen: Chosen) -> InputError | None:
    """What must still be chosen before there can be an answer."""
    needed = ("file", "outcome", "activity" if "activity" in chosen else "group")
    names = [f"“{LABELS[name]}”" for name in needed if name not in chosen]
    return InputError(f"choose {listed(names)} first.") if names else None


def answering(chosen: Mapping[str, Any]) -> Iterator[Answer]:
    """The job of making the page that the command would write."""
    analysis = edusim.analyze(**chosen)
    page = analysis.files()["report.html"]
    yield Answer(page, _filename(chosen, analysis), analysis.reading.private)


def _filename(chosen: Mapping[str, Any], analysis: Analysis) -> str:
    name, *sheet = analysis.reading.table.source.partition(", sheet ")
    stem = "simulated example" if name == EXAMPLE else PurePath(name).stem + "".join(sheet)
    causes = listed(texts_of(chosen.get("group") or chosen.get("activity")))
    words = re.findall(r"\w+", f"{stem} effect of {causes} on {chosen['outcome']}")
    return "-".join(words)[:_LONGEST_NAME] + ".html"


def answer_view(answer: Answer, chosen: Chosen) -> ui.Tag:
    """The page as part of the app's own. Its template has escaped the users' text."""
    head, _, body = answer.page.partition("<body>")
    style = head.rpartition("<style>")[2].partition("</style>")[0]
    caution = " It can hold students' names and marks." * ("id" in chosen)
    audit = ui.p(
        sending_button("Audit this answer", {"replications": [str(_AUDIT_TRIES)]}),
        " This regroups your students many times, to see if the methods find a known effect. "
        "It can take a minute or more.",
    )
    # An audit assigns the groups anew, which neither activities nor uptake can follow.
    has_no_audit = chosen.keys() & {"replications", "activity", "received"}
    return ui.div(
        ui.p(download("Download this page", answer.filename, answer.page), caution),
        *map(ui.p, answer.private),
        ui.tags.style(ui.HTML(f".course .report {{ {style} }}")),
        ui.div(ui.HTML(body.rpartition("</body>")[0]), class_="report"),
        None if has_no_audit else audit,
    )


def refusal_view(error: InputError, chosen: Chosen) -> ui.Tag:
    """The message and, if it is a question, a button for each way to settle it."""
    ways = error.fields if error.kind == "question" else {}
    buttons = []
    for name, values in ways.items():
        if name != "as_is":
            buttons += [_reply(name, value, chosen) for value in values] or [button_to(name)]
    for reply in ways.get("as_is", ()):
        # Overruling comes last, and is never the only way on.
        buttons = buttons or [_without(Code.of(reply).column, chosen)]
        label = f"I am sure that {claim(reply)}"
        buttons.append(sending_button(label, _with("as_is", reply, chosen)))
    return ui.div(problem(error), ui.div(*buttons, class_="d-flex flex-wrap gap-2 mb-3"))


def _with(name: str, value: str, chosen: Chosen) -> dict[str, list[str]]:
    before = texts_of(chosen.get(name)) if CONTROLS[name].flag.repeats else []
    return {name: list(dict.fromkeys([*before, value]))}


def _reply(name: str, value: str, chosen: Chosen) -> ui.Tag:
    label = _REPLIES[name].format(value)
    changes = _with(name, value, chosen)
    if name == "missing_code" and (code := Code.of(value)).column:
        label = f"In “{code.column}”, {code.value} means missing"
    if name == "activity":
        changes |= {"group": [], "design": ["dose"]}
    return sending_button(label, changes)


def _without(title: str, chosen: Chosen) -> ui.Tag:
    """A button that leaves a column out or, if it was never chosen, leads to another file."""
    changes = {
        name: [each for each in texts_of(held) if each != title]
        for name, held in chosen.items()
        if CONTROLS[name].names_columns and title in texts_of(held)
    }
    if changes:
        return sending_button(f"Leave “{title}” out", changes)
    return button_to("file", "Choose a corrected or larger file")


def sending_button(label: str, changes: Mapping[str, list[str]]) -> ui.Tag:
    """A button that gives some controls other texts, through course.js."""
    return _button(label, data_changes=json.dumps(changes))


def button_to(name: str, label: str = "") -> ui.Tag:
    """A button that unfolds a control, and moves to it."""
    return _button(label or f"Choose “{LABELS[name]}”", data_control=name)


def _button(label: str, **data: Any) -> ui.Tag:
    return ui.tags.button(label, class_="btn btn-outline-primary btn-sm", **data)


def as_result(content: ui.Tag, chosen: Chosen) -> ui.Tag:
    """Content that course.js brings into view, and dims once the controls hold anything else."""
    held = {name: texts_of(chosen.get(name)) for name in CONTROLS if not CONTROLS[name].is_file}
    return ui.div(content, class_="result", tabindex="-1", data_chosen=json.dumps(held))
