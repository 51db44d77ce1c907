"""The bundled lessons, each on its own page. They go by their titles, as names tell the answers."""

from collections.abc import Iterator
from functools import partial

from shiny import Inputs, Outputs, Session, module, reactive, ui

from edusim.app.background import Latest
from edusim.app.controls import problem
from edusim.app.quick_runs import in_stages, playable
from edusim.core.errors import InputError
from edusim.study.scenario import Scenario

_pages: dict[str, str] = {}
"""The pages made so far. They are the same for every visitor."""


def _lessons() -> dict[str, Scenario]:
    return {each.title: each for each in playable().values() if each.lesson}


def _making(scenario: Scenario) -> Iterator[str]:
    """The job of running a lesson."""
    (run,) = in_stages(scenario, early=[])
    assert scenario.lesson
    # The frame runs no script. It shares our origin so that lessons.js can reach into it.
    page = scenario.lesson.page(run)
    yield str(ui.tags.iframe(srcdoc=page, sandbox="allow-same-origin", title=scenario.title))


def lessons_page() -> ui.Tag:
    """The list of lessons, above the place for one."""
    options = map(ui.tags.option, sorted(_lessons()))
    none = ui.tags.option("Choose a lesson", value="")
    menu = ui.tags.select(none, *options, id="lessons-lesson", class_="form-select")
    next_step = "This lesson is now among the Playground's scenarios, where you can change it."
    return ui.div(
        ui.tags.label("Lesson", menu),
        ui.div(id="lessons-page"),
        ui.p(next_step, id="lessons-next", hidden=True),
        class_="lessons",
    )


@module.server
def lessons_server(input: Inputs, output: Outputs, session: Session) -> None:
    """Send the page of the lesson that the browser asks for."""
    job = Latest(session)

    async def receive(title: str, page: str | InputError) -> None:
        if isinstance(page, InputError):
            page = str(problem(page))
        else:
            _pages[title] = page
        await session.send_custom_message("lesson", {"title": title, "page": page})

    @reactive.effect
    async def _do_as_asked() -> None:
        job.stop()
        title = str(input.asked())
        if title in _pages:
            await receive(title, _pages[title])
        elif title in _lessons():
            job.start(partial(_making, _lessons()[title]), partial(receive, title))
