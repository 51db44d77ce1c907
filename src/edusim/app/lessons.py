"""The bundled lessons, each on its own page."""

from collections.abc import Iterator

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from edusim.app.background import Latest
from edusim.app.controls import problem
from edusim.app.playground import playable
from edusim.app.quick_runs import in_stages
from edusim.commands.options import open_scenario
from edusim.core.errors import InputError

_pages: dict[str, str] = {}
"""The pages made so far. They are the same for every visitor."""


def titles() -> dict[str, str]:
    """Each lesson's title, by its name. The names stay out of sight, as they tell the answers."""
    found = {name: each.title for name, each in playable().items() if each.lesson}
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def making(name: str) -> Iterator[str | None]:
    """The job of running a lesson. It ends with the page."""
    if name not in _pages:
        for run in in_stages(*open_scenario(name), early=[]):
            if run is not None and run.scenario.lesson:
                _pages[name] = run.scenario.lesson.page(run)
            yield None
    yield _pages[name]


@module.ui
def lessons_page() -> ui.Tag:
    """The list of lessons, above the place for one."""
    parts = (ui.output_ui(name) for name in ("menu", "page", "next_step"))
    return ui.div(*parts, class_="lessons")


@module.server
def lessons_server(
    input: Inputs, output: Outputs, session: Session, done: reactive.Value[frozenset[str]]
) -> None:
    """Show the chosen lesson, and add it to those `done` once its remedy is revealed."""
    made = reactive.Value[str | InputError | None](None)
    job = Latest[str](session, made.set)

    @render.ui
    def menu() -> ui.Tag:
        choices = {"": "Choose a lesson", **titles()}
        return ui.input_select("lesson", "Lesson", choices, width="100%")

    @reactive.effect(priority=1)
    def _make() -> None:
        job.stop()
        made.set(None)
        if input.lesson() in titles():
            job.start(making(input.lesson()))

    @reactive.effect
    @reactive.event(input.revealed)
    def _note_what_is_done() -> None:
        done.set(done() | {input.revealed()})

    @render.ui
    def page() -> ui.Tag:
        name, text = input.lesson(), made()
        if name not in titles():
            return ui.p("Each lesson tells a story, asks for your guess, and then shows the truth.")
        if text is None:
            return ui.p("Simulating this lesson's classes…", role="status")
        if isinstance(text, InputError):
            return problem(text)
        # The frame runs no script. It shares our origin so that tabs.js can fit it to its page.
        return ui.tags.iframe(
            srcdoc=text,
            sandbox="allow-same-origin",
            title=titles()[name],
            data_lesson=name,
            data_revealed=session.ns("revealed"),
        )

    @render.ui
    def next_step() -> ui.Tag | None:
        if input.lesson() not in done():
            return None
        return ui.p("This lesson is now among the Playground's scenarios, where you can change it.")
