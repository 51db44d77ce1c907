"""From a gradebook to the page of `analyze`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

import edusim
from edusim.app.choices import Chosen, choices, example
from edusim.app.controls import LABELS, as_control, problem
from edusim.app.guards import take_upload
from edusim.core.errors import InputError
from edusim.core.sources import Content
from edusim.core.wording import speaking

_REQUIRED = ("outcome", "group")
_OPTIONAL = ("cluster", "experiment", "id")
COLUMN_CONTROLS = (*_REQUIRED, "prior", *_OPTIONAL)
"""The controls in which columns are chosen."""


class Answer(NamedTuple):
    """What the app shows of an analysis."""

    page: str
    private: list[str]
    """Sentences that name students, and so stay off the page."""


def analyze_chosen(files: dict[str, Content], chosen: Chosen) -> Answer:
    """Analyze the uploaded files, with messages that speak of the app's controls."""
    given = {name: value for name, value in chosen.items() if value}
    if "file" not in files or not all(name in given for name in _REQUIRED):
        raise InputError("choose a gradebook, its exam score, and who had the treatment.")
    with speaking(as_control):
        analysis = edusim.analyze(files["file"], join=files.get("join"), **given)
        return Answer(analysis.files()["report.html"], analysis.reading.private)


@module.ui
def course_page() -> ui.CardItem:
    """The controls, beside the place for the answer."""
    sidebar = ui.sidebar(
        ui.input_file("file", LABELS["file"], placeholder="Drop a CSV or workbook"),
        ui.input_action_link("example", "or take a simulated example"),
        *(ui.input_select(name, LABELS[name], []) for name in (*_REQUIRED, "treated")),
        ui.input_selectize("prior", LABELS["prior"], [], multiple=True),
        ui.tags.details(
            ui.tags.summary("More"),
            *(ui.input_select(name, LABELS[name], []) for name in _OPTIONAL),
            ui.input_file("join", LABELS["join"]),
        ),
        ui.input_task_button("go", "Answer"),
        width=320,
        open={"desktop": "always", "mobile": "always-above"},
    )
    return ui.layout_sidebar(sidebar, ui.output_ui("answer"))


@module.server
def course_server(input: Inputs, output: Outputs, session: Session, uploads: Path) -> None:
    """Keep one visitor's files in memory, and answer for them. They arrive in `uploads`."""
    files: dict[str, Content] = {}
    values_by_title: dict[str, list[str]] = {}
    shown = reactive.Value[Answer | InputError | None](None)

    def chosen_in(*names: str) -> Chosen:
        return {name: input[name]() for name in names}

    def offer_columns(chosen: Chosen) -> None:
        values_by_title.clear()
        shown.set(None)
        if "file" in files:
            try:
                with speaking(as_control):
                    values_by_title.update(choices(files["file"], files.get("join")))
            except InputError as error:
                shown.set(error)
        titles = list(values_by_title)
        for name in (*_REQUIRED, *_OPTIONAL):
            ui.update_select(name, choices=["", *titles], selected=chosen.get(name, ""))
        ui.update_selectize("prior", choices=titles, selected=chosen.get("prior", []))

    def take_file(name: str) -> None:
        files.pop(name, None)
        try:
            files[name] = take_upload(input[name](), uploads)
            offer_columns(chosen_in(*COLUMN_CONTROLS))
        except InputError as error:
            offer_columns({})
            shown.set(error)

    @reactive.effect
    @reactive.event(input.file)
    def _take_the_gradebook() -> None:
        take_file("file")

    @reactive.effect
    @reactive.event(input.join)
    def _take_the_further_grades() -> None:
        take_file("join")

    @reactive.effect
    @reactive.event(input.example)
    def _take_the_example() -> None:
        files.clear()
        files["file"], chosen = example()
        offer_columns(chosen)

    @reactive.effect
    def _offer_the_groups() -> None:
        ui.update_select("treated", choices=values_by_title.get(input.group(), []))

    @reactive.effect
    @reactive.event(input.go)
    def _analyze() -> None:
        try:
            shown.set(analyze_chosen(files, chosen_in(*COLUMN_CONTROLS, "treated")))
        except InputError as error:
            shown.set(error)

    @render.ui
    def answer() -> ui.Tag:
        return _view(shown())

    @render.download_button(filename="answer.html")
    def download() -> Iterator[str]:
        latest = shown()
        if isinstance(latest, Answer):
            yield latest.page


def _view(shown: Answer | InputError | None) -> ui.Tag:
    if shown is None:
        return ui.p(
            "Choose a file and its columns, then press Answer. Nothing leaves this computer."
        )
    if isinstance(shown, InputError):
        return problem(shown)
    button = ui.download_button("download", "Download this page")
    frame = ui.tags.iframe(
        srcdoc=shown.page, sandbox="", title="The answer", style="width:100%;height:80vh"
    )
    return ui.div(button, *map(ui.p, shown.private), frame)
