"""Change a scenario's parameters, and watch its measures change."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from edusim.app.background import Latest, in_background
from edusim.app.controls import problem
from edusim.app.play_form import Form, opening
from edusim.app.play_view import Shown, shown
from edusim.core.errors import InputError
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import bundled, read_scenario, scenario_text

_FIRST = "three-arms"


class _Stage(NamedTuple):
    """A result, and how far it has got."""

    shown: Shown
    progress: str


_Idle = list[str]
"""The keys of the controls that do nothing at present."""


@cache
def playable() -> dict[str, Scenario]:
    """The bundled scenarios, but for those that need a file of the user's."""
    scenarios = {name: read_scenario(path) for name, path in bundled().items()}
    return {name: each for name, each in scenarios.items() if "file" not in each.world}


def _playing(
    form: Form, edits: dict[str, Any], before: Shown | None
) -> Iterator[_Stage | _Idle | None]:
    """The job of one setting. Which controls are idle is found once there is something to see."""
    setting = form.setting(edits)
    idle: _Idle | None = None
    for results in form.ground.play(setting):
        if results is None:
            yield None
            continue
        count = results.scenario.replications
        progress = f"Finished: {count:,} replicates."
        if count < setting.replications:
            progress = f"Sharpening: {count:,} of {setting.replications:,} replicates so far."
        yield _Stage(shown(results, before, form.ground.command(setting, count)), progress)
        if idle is None:
            idle = []
            # A main choice stays in view, since it tells what the scenario is about.
            tried = [c for c in form.controls if not (c.is_main and isinstance(c.value, str))]
            for key in form.ground.idle(setting, tried):
                idle += [key] if key else []
                yield None
            yield idle


@module.ui
def playground_page() -> ui.Tag:
    """The controls, beside the place for the result."""
    controls = ui.div(
        ui.input_select("scenario", "Scenario", [], width="100%"),
        ui.input_select("cell", "Start from", [], width="100%"),
        ui.output_ui("form"),
        class_="controls",
    )
    result = ui.div(
        ui.output_ui("heading"),
        ui.div(ui.output_ui("status"), role="status"),
        ui.output_ui("result"),
        ui.output_ui("downloads"),
        ui.output_ui("hiding"),
    )
    return ui.div(controls, result, class_="playground")


@module.server
def playground_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    is_in_view: Callable[[], bool],
    done: reactive.Value[frozenset[str]],
) -> None:
    """Run the scenario again whenever a control changes. Of lessons, only those `done` are here."""
    was_opened = reactive.Value(False)
    current = reactive.Value[Form | None](None)
    latest = reactive.Value[Shown | None](None)
    has_result = reactive.Value(False)
    state = reactive.Value[str | InputError]("")
    idle = reactive.Value[_Idle]([])

    def receive(news: Form | _Stage | _Idle | InputError) -> None:
        if isinstance(news, Form):
            current.set(news)
        elif isinstance(news, _Stage):
            latest.set(news.shown)
            has_result.set(True)
            state.set(news.progress)
        elif isinstance(news, InputError):
            state.set(news)
        else:
            idle.set(news)

    job = Latest[Form | _Stage | _Idle](session, receive)

    @reactive.effect
    def _notice_the_first_visit() -> None:
        if is_in_view():
            was_opened.set(True)

    @reactive.calc
    def offered() -> dict[str, str]:
        return {
            name: f"{name}: {each.title}"
            for name, each in playable().items()
            if not each.lesson or name in done()
        }

    @reactive.effect
    def _offer_scenarios() -> None:
        req(was_opened())
        with reactive.isolate():
            chosen = input.scenario() or _FIRST
        ui.update_select("scenario", choices=offered(), selected=chosen)

    @reactive.calc
    def name() -> str:
        chosen: str = input.scenario()
        with reactive.isolate():
            req(chosen and chosen in offered())
        return chosen

    @reactive.effect
    def _offer_cells() -> None:
        scenario = playable()[name()]
        texts = (scenario.in_words(each) or "as written" for each in scenario.grid())
        ui.update_select("cell", choices={f"{name()} {k}": text for k, text in enumerate(texts)})

    @reactive.effect
    def _open() -> None:
        job.stop()
        current.set(None)
        latest.set(None)
        has_result.set(False)
        idle.set([])
        state.set("Opening the scenario…")
        # This waits while the control still shows the cells of another scenario.
        scenario, _, cell = (input.cell() or "").rpartition(" ")
        req(scenario == name())
        job.start(opening(scenario, int(cell)))

    @reactive.effect(priority=-1)
    def _play() -> None:
        if form := current():
            sent = input.edits() if input.edits.is_set() else {}
            edits = sent["values"] if sent.get("token") == form.token else {}
            state.set("Simulating this setting…")
            with reactive.isolate():
                job.start(_playing(form, edits, latest()))

    @render.ui
    def form() -> ui.Tag | None:
        opened = current()
        return opened.view(session.ns("edits")) if opened else None

    @render.ui
    def hiding() -> ui.Tag:
        rules = (f'[data-control="{key}"]:not(:focus-within) {{display: none}}' for key in idle())
        return ui.tags.style(ui.HTML("\n".join(rules)))

    @render.ui
    def heading() -> ui.Tag:
        return ui.h2(playable()[name()].title, class_="h5")

    @render.ui
    def status() -> ui.Tag:
        now = state()
        if not isinstance(now, InputError):
            return ui.p(now)
        stale = ui.p("The result below is that of an earlier setting.") if has_result() else None
        return ui.div(problem(now), stale)

    @render.ui
    def result() -> ui.Tag | None:
        now = latest()
        return now.view if now else None

    @render.ui
    def downloads() -> ui.Tag | None:
        if not has_result():
            return None
        return ui.p(
            ui.download_button("scenario_file", "Download the scenario"),
            ui.download_button("report", "Download the report"),
            class_="downloads",
        )

    def file_name(ending: str) -> str:
        opened = current()
        return (opened.ground.stem if opened else "playground") + ending

    @render.download_button(filename=lambda: file_name(".toml"))
    def scenario_file() -> Iterator[str]:
        if now := latest():
            yield scenario_text(now.results.scenario)

    @render.download_button(filename=lambda: file_name(".html"))
    async def report() -> AsyncIterator[str]:
        opened, now = current(), latest()
        if opened and now:
            yield await in_background(lambda: opened.ground.report(now.results))
