"""From a gradebook to the page of `analyze`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shiny import module, reactive, render, ui

import edusim
from edusim.app.choices import choices, example
from edusim.app.guards import take_upload
from edusim.core.errors import InputError
from edusim.core.sources import Content

_ONE = {"outcome": "Exam score", "group": "Who had the treatment"}
_MANY = {"prior": "Grades from before the course"}
_OPTIONAL = {"cluster": "Section", "experiment": "Term", "id": "Name students by"}


def problem(error: InputError) -> Any:
    return ui.div(f"Cannot go on: {error}", class_="alert alert-warning", role="alert")


@module.ui
def course_page() -> Any:
    sidebar = ui.sidebar(
        ui.input_file("file", "Gradebook", placeholder="Drop a CSV or workbook"),
        ui.input_action_link("example", "or take a simulated example"),
        *(ui.input_select(name, label, []) for name, label in _ONE.items()),
        ui.input_select("treated", "The value that means treated", []),
        ui.input_selectize("prior", _MANY["prior"], [], multiple=True),
        ui.tags.details(
            ui.tags.summary("More"),
            *(ui.input_select(name, label, []) for name, label in _OPTIONAL.items()),
            ui.input_file("join", "Further grades, to join by identifier"),
        ),
        ui.input_task_button("go", "Answer"),
        width=320,
        open={"desktop": "always", "mobile": "always-above"},
    )
    return ui.layout_sidebar(sidebar, ui.output_ui("answer"))


@module.server
def course_server(input: Any, output: Any, session: Any, uploads: Path) -> None:
    files: dict[str, Content] = {}
    values: dict[str, list[str]] = {}
    shown: reactive.Value[Any] = reactive.value(None)

    def offer(chosen: dict[str, Any]) -> None:
        values.clear()
        shown.set(None)
        try:
            values.update(choices(files["file"], files.get("join")) if "file" in files else {})
        except InputError as error:
            shown.set(error)
        for name in (*_ONE, *_OPTIONAL):
            ui.update_select(name, choices=["", *values], selected=chosen.get(name, ""))
        ui.update_selectize("prior", choices=list(values), selected=chosen.get("prior", []))

    def take(role: str) -> None:
        """Into memory. The uploaded copy is deleted at once."""
        files.pop(role, None)
        try:
            files[role] = take_upload(input[role](), uploads)
            offer({name: input[name]() for name in (*_ONE, *_MANY, *_OPTIONAL)})
        except InputError as error:
            offer({})
            shown.set(error)

    reactive.effect(reactive.event(input.file)(lambda: take("file")))
    reactive.effect(reactive.event(input.join)(lambda: take("join")))

    @reactive.effect
    @reactive.event(input.example)
    def _take_the_example() -> None:
        files.clear()
        files["file"], columns = example()
        offer(columns)

    @reactive.effect
    def _offer_the_groups() -> None:
        ui.update_select("treated", choices=values.get(input.group(), []))

    @reactive.effect
    @reactive.event(input.go)
    def _analyze() -> None:
        picked = {
            name: input[name]() for name in (*_ONE, *_MANY, *_OPTIONAL, "treated") if input[name]()
        }
        try:
            if "file" not in files or not _ONE.keys() <= picked.keys():
                raise InputError("choose a gradebook, its exam score, and who had the treatment.")
            analysis = edusim.analyze(files["file"], join=files.get("join"), **picked)
            shown.set((analysis.files()["report.html"], analysis.reading.private))
        except InputError as error:
            shown.set(error)

    @render.ui
    def answer() -> Any:
        if shown() is None:
            return ui.p(
                "Choose a file and its columns, then press Answer. Nothing leaves this computer."
            )
        if isinstance(shown(), InputError):
            return problem(shown())
        page, private = shown()
        frame = ui.tags.iframe(
            srcdoc=page, sandbox="", title="The answer", style="width:100%;height:80vh"
        )
        return ui.div(
            ui.download_button("download", "Download this page"), *map(ui.p, private), frame
        )

    @render.download_button(filename="answer.html")
    def download() -> Iterator[str]:
        yield shown()[0]
