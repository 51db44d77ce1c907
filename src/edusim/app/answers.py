"""From what the controls hold to an answer, or to a question with its buttons."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from shiny import ui
from shiny.module import resolve_id

import edusim
from edusim.app.choices import EXAMPLE, Chosen
from edusim.app.controls import LABELS, as_control, problem
from edusim.app.form import texts_of
from edusim.core.errors import InputError
from edusim.core.phrases import listed
from edusim.core.wording import speaking
from edusim.gradebooks.result import Analysis
from edusim.tables.options import Code

_REPLIES = {
    "missing_code": "“{}” means missing",
    "as_is": "Take “{}” as it is",
    "treated": "“{}” had the treatment",
    "control": "Compare the others with “{}”",
    "category": "“{}” holds categories",
    "letters": "They are grades: {}",
    "join_on": "Match the files by “{}”",
    "keep_row": "Row {} is a student",
    "drop_row": "Leave out row {}",
    "sheet": "Read the sheet “{}”",
}
_LONGEST_NAME = 120


class Answer(NamedTuple):
    """What the app shows of an analysis."""

    page: str
    filename: str
    private: list[str]
    """Sentences that name students, and so stay off the page."""


def analysis_of(chosen: Mapping[str, Any]) -> Analysis:
    """What the command would find with these options."""
    has_groups = chosen.keys() & {"group", "activity"}
    if not ("file" in chosen and "outcome" in chosen and has_groups):
        raise InputError("choose a gradebook, its exam score, and who had the treatment.")
    return edusim.analyze(**chosen)


def answer_to(chosen: Chosen) -> Answer | InputError:
    """The page, which names its files, or a refusal that speaks of the app's controls."""
    with speaking(as_control):
        try:
            analysis = analysis_of(chosen)
            page = analysis.files()["report.html"]
        except InputError as error:
            return error
    filename = _filename(chosen, analysis.reading.table.source)
    return Answer(page=page, filename=filename, private=analysis.reading.private)


def _filename(chosen: Chosen, source: str) -> str:
    name, *sheet = source.partition(", sheet ")
    stem = "simulated example" if name == EXAMPLE else PurePath(name).stem + "".join(sheet)
    causes = listed(texts_of(chosen.get("group") or chosen.get("activity")))
    words = re.findall(r"\w+", f"{stem} effect of {causes} on {chosen['outcome']}")
    return "-".join(words)[:_LONGEST_NAME] + ".html"


def answer_view(answer: Answer) -> ui.Tag:
    """The page as part of the app's own. Its template has escaped the users' text."""
    head, _, body = answer.page.partition("<body>")
    style = head.rpartition("<style>")[2].partition("</style>")[0]
    return ui.div(
        ui.download_button("download", "Download this page", class_="mb-3"),
        *map(ui.p, answer.private),
        ui.tags.style(ui.HTML(f".course .report {{ {style} }}")),
        ui.div(ui.HTML(body.rpartition("</body>")[0]), class_="report"),
    )


def refusal_view(error: InputError) -> ui.Tag:
    """The message and, if it is a question, a button for each way to settle it."""
    buttons = []
    if error.kind == "question":
        for name, values in error.fields.items():
            buttons += [_reply(name, value) for value in values] or [button_to(name)]
    return ui.div(problem(error), ui.div(*buttons, class_="d-flex flex-wrap gap-2"))


def _reply(name: str, value: str) -> ui.Tag:
    label = _REPLIES[name].format(value)
    if name == "missing_code" and (code := Code.of(value)).column:
        label = f"In “{code.column}”, {code.value} means missing"
    return sending_button(label, "reply", [name, value])


def sending_button(label: str, input_name: str, value: object) -> ui.Tag:
    """A button that sends a value. The value stands in an attribute, and never in a script."""
    return ui.tags.button(
        label,
        class_="btn btn-outline-primary btn-sm",
        data_input=resolve_id(input_name),
        data_sends=json.dumps(value),
        onclick="Shiny.setInputValue(this.dataset.input, JSON.parse(this.dataset.sends), "
        "{priority: 'event'})",
    )


def button_to(name: str) -> ui.Tag:
    """A button that unfolds a control, and moves to it."""
    return ui.tags.button(
        f"Choose “{LABELS[name]}”",
        class_="btn btn-outline-primary btn-sm",
        data_control=resolve_id(name),
        onclick="const control = document.getElementById(this.dataset.control); "
        "control.closest('details').open = true; (control.selectize || control).focus()",
    )


def in_view(content: ui.Tag) -> ui.Tag:
    """Content that takes the focus, and scrolls into view, when it arrives."""
    script = (
        "{ const result = document.querySelector('.course .result'); "
        "result?.focus({preventScroll: true}); result?.scrollIntoView({behavior: 'instant'}); }"
    )
    return ui.div(content, ui.tags.script(ui.HTML(script)), class_="result", tabindex="-1")
