"""Change a scenario's parameters, and watch its measures change.

The browser numbers each request, and playground.js shows only the news that bears the last number.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive, ui

from edusim.app.background import Latest
from edusim.app.controls import download
from edusim.app.play_form import form
from edusim.app.play_view import Finished, shown
from edusim.app.quick_runs import Playground, in_stages, playable, telling_cell
from edusim.core.errors import InputError
from edusim.core.phrases import counted
from edusim.reports.evidence import Evidence
from edusim.reports.study_report import study_report
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import scenario_text

_FIRST = "three-arms"
_STAGES = (25, 5)
"""Results are shown early, at the number of replicates divided by each of these."""
_FEWEST_SHOWN = 4


def _opening(name: str, cell: int) -> Iterator[object]:
    """The job of making a form. Its ranges are found by probing, which takes a moment."""
    ground = Playground(name, cell)
    yield ground
    yield {"form": str(form(ground))}


def _playing(
    ground: Playground, edits: dict[str, str], before: Finished | None
) -> Iterator[object]:
    """The job of one setting. Which controls are idle is found once there is something to see."""
    changes = ground.changes(edits)
    scenario = ground.scenario(changes)
    wanted = scenario.replications
    early = [count for part in _STAGES if (count := wanted // part) >= _FEWEST_SHOWN]
    stem = ground.stem(changes)
    link = download("Download the scenario", f"{stem}.toml", scenario_text(scenario))
    for stage, results in enumerate(in_stages(scenario, early)):
        view = shown(results, ground, changes, before)
        count = results.scenario.replications
        status = f"Sharpening: {count:,} of {wanted:,} replicates so far."
        if count == wanted:
            status = f"Finished: {counted(count, 'replicate')}."
            yield Finished.of(results, changes, before)
        yield {"result": str(view), "downloads": str(link), "status": status}
        if stage == 0:
            yield {"idle": ground.idle(changes)}
    page = study_report(Evidence(results))["report.html"]
    yield {"downloads": f"{link} {download('Download the report', f'{stem}.html', page)}"}


def _option(name: str, scenario: Scenario) -> ui.Tag:
    return ui.tags.option(
        f"{scenario.title} ({name})",
        value=name,
        selected=name == _FIRST,
        data_title=scenario.title,
        data_lesson=bool(scenario.lesson),
        data_cells=json.dumps(list(map(scenario.in_words, scenario.shown_grid()))),
        data_cell=telling_cell(scenario),
    )


def playground_page() -> ui.Tag:
    """The controls, beside the place for the result."""
    options = (_option(*each) for each in playable().items())
    controls = ui.div(
        ui.tags.label(
            "Scenario", ui.tags.select(*options, id="play-scenario", class_="form-select")
        ),
        ui.tags.label(
            "Start from ",
            ui.strong("(you have changed it below)", id="play-changed", hidden=True),
            ui.tags.select(id="play-cell", class_="form-select"),
            ui.tags.small("A ready-made setting. Choosing one resets every control."),
        ),
        ui.div(id="play-form"),
        class_="controls",
    )
    result = ui.div(
        ui.h2(id="play-title", class_="h5"),
        ui.p(id="play-status", role="status"),
        ui.div(ui.div(id="play-result"), ui.p(id="play-downloads"), id="play-shown"),
    )
    return ui.div(controls, result, class_="playground")


@module.server
def playground_server(input: Inputs, output: Outputs, session: Session) -> None:
    """Open a cell, or run it with some edits, as the browser asks."""
    job = Latest(session)
    ground: Playground | None = None
    finished: Finished | None = None

    async def receive(turn: object, news: Any) -> None:
        nonlocal ground, finished
        if isinstance(news, Playground):
            ground = news
        elif isinstance(news, Finished):
            finished = news
        elif isinstance(news, InputError):
            await receive(turn, {"error": ground.explained(news) if ground else str(news)})
        else:
            await session.send_custom_message("play", {"turn": turn, **news})

    @reactive.effect
    def _do_as_asked() -> None:
        nonlocal ground, finished
        job.stop()
        match input.asked():
            case {"turn": turn, "scenario": str(name), "cell": int(cell)} if name in playable():
                ground = finished = None
                job.start(partial(_opening, name, cell), partial(receive, turn))
            case {"turn": turn, "edits": dict(edits)} if ground:
                job.start(partial(_playing, ground, edits, finished), partial(receive, turn))
