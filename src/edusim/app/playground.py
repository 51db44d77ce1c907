"""Move a scenario's sliders, and watch its measures change."""

from functools import cache

from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from edusim.app.controls import as_control, problem
from edusim.app.quick_runs import Playground
from edusim.app.sliders import Slider
from edusim.commands.results import Results
from edusim.core.errors import InputError
from edusim.core.wording import speaking
from edusim.reports.page import data_address
from edusim.reports.style import to_svg
from edusim.study.scenario_files import bundled, read_scenario

_DURATIONS = {"0.4": "a moment", "3": "3 seconds", "15": "15 seconds"}
_MOST_FAILURES = 3


@cache
def _playable() -> list[str]:
    """The bundled scenarios, but for those that need a file of the user's."""
    return [name for name, path in bundled().items() if "file" not in read_scenario(path).world]


@module.ui
def playground_page() -> ui.CardItem:
    """The controls, beside the place for the result."""
    sidebar = ui.sidebar(
        ui.input_select("scenario", "Scenario", _playable(), selected="lessons/self-selection"),
        ui.input_select("cell", "Start from", []),
        ui.input_checkbox_group("methods", "Methods", []),
        ui.input_select("seconds", "Simulate for", _DURATIONS),
        ui.output_ui("sliders"),
        width=320,
        open={"desktop": "always", "mobile": "always"},
    )
    return ui.layout_sidebar(sidebar, ui.output_ui("result"))


@module.server
def playground_server(input: Inputs, output: Outputs, session: Session) -> None:
    """Run the chosen scenario again whenever a control changes."""

    @reactive.calc
    def playground() -> Playground:
        req(input.scenario() in _playable())
        return Playground(input.scenario())

    @reactive.effect
    def _offer_cells_and_methods() -> None:
        ground = playground()
        cells = {f"{input.scenario()} {place}": text for place, text in enumerate(ground.cells)}
        ui.update_select("cell", choices=cells)
        ui.update_checkbox_group("methods", choices=ground.methods, selected=ground.quick_methods())

    @reactive.calc
    def cell() -> int:
        """The chosen cell. This waits while the control still shows those of another scenario."""
        scenario, _, place = (input.cell() or "").rpartition(" ")
        req(scenario == input.scenario())
        return int(place)

    @reactive.calc
    def sliders_by_id() -> dict[str, Slider]:
        """Each cell's sliders have identifiers of their own, lest old values linger."""
        own = playground().sliders(cell())
        prefix = f"s{list(bundled()).index(input.scenario())}_{cell()}_"
        return {prefix + slider.key.replace(".", "_"): slider for slider in own}

    @render.ui
    def sliders() -> ui.TagList:
        return ui.TagList(*(_control(name, slider) for name, slider in sliders_by_id().items()))

    @render.ui
    def result() -> ui.Tag:
        moved = {
            slider.key: input[name]()
            for name, slider in sliders_by_id().items()
            if slider.is_moved_to(input[name]())
        }
        methods = [label for label in input.methods() if label in playground().methods]
        if not methods:
            return problem(InputError("tick at least one method."))
        with speaking(as_control):
            try:
                results = playground().play(cell(), moved, methods, float(input.seconds()))
            except InputError as error:
                return problem(error)
            return _view(results)


def _control(name: str, slider: Slider) -> ui.Tag:
    label = ui.span(slider.key, title=slider.meaning)
    return ui.input_slider(
        name, label, min=slider.low, max=slider.high, value=slider.value, step=slider.step
    )


def _view(results: Results) -> ui.Tag:
    failures = [
        ui.p(f"{row.method} failed {row.failed} times: {row.error}")
        for row in results.failures.head(_MOST_FAILURES).itertuples()
    ]
    address = data_address(to_svg(results.plot()))
    picture = ui.img(src=address, alt="The table's measures", style="max-width: 100%")
    return ui.div(ui.pre(repr(results)), *failures, picture)
