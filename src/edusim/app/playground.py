"""Move a scenario's sliders, and watch its measures change."""

from typing import Any

from shiny import module, reactive, render, req, ui

from edusim.app.course import problem
from edusim.app.sliders import Playground
from edusim.core.errors import InputError
from edusim.reports.page import data_address
from edusim.reports.style import to_svg
from edusim.study.scenario_files import bundled


@module.ui
def playground_page() -> Any:
    sidebar = ui.sidebar(
        ui.input_select("scenario", "Scenario", list(bundled()), selected="lessons/self-selection"),
        ui.input_select("cell", "Start from", []),
        ui.input_checkbox_group("methods", "Methods", []),
        ui.input_select(
            "seconds", "Simulate for", {"0.4": "a moment", "3": "3 seconds", "15": "15 seconds"}
        ),
        ui.output_ui("sliders"),
        width=320,
        open={"desktop": "always", "mobile": "always"},
    )
    return ui.layout_sidebar(sidebar, ui.output_ui("result"))


@module.server
def playground_server(input: Any, output: Any, session: Any) -> None:
    @reactive.calc
    def ground() -> Playground:
        req(input.scenario() in bundled())
        return Playground(input.scenario())

    @reactive.effect
    def _offer_cells_and_methods() -> None:
        names = {f"{input.scenario()} {k}": cell for k, cell in enumerate(ground().cells)}
        ui.update_select("cell", choices=names)
        ui.update_checkbox_group(
            "methods", choices=ground().methods, selected=ground().quick_methods()
        )

    @reactive.calc
    def start() -> tuple[int, dict[str, Any]]:
        """The cell, and its sliders under names of their own, lest old values linger."""
        scenario, _, cell = (input.cell() or "").rpartition(" ")
        req(scenario == input.scenario())
        mark = f"s{list(bundled()).index(scenario)}_{cell}_"
        return int(cell), {
            mark + each.key.replace(".", "_"): each for each in ground().sliders(int(cell))
        }

    @render.ui
    def sliders() -> Any:
        return [
            ui.input_slider(
                name,
                ui.span(each.key, title=each.meaning),
                each.low,
                each.high,
                each.value,
                step=each.step,
            )
            for name, each in start()[1].items()
        ]

    @render.ui
    def result() -> Any:
        (cell, shown), methods = (
            start(),
            [each for each in input.methods() if each in ground().methods],
        )
        moved = {
            each.key: input[name]()
            for name, each in shown.items()
            if abs(input[name]() - each.value) > each.step * 0.51
        }
        try:
            if not methods:
                raise InputError("tick at least one method.")
            results = ground().play(cell, moved, methods, float(input.seconds()))
        except InputError as error:
            return problem(error)
        failures = [
            ui.p(f"{r.method} failed {r.failed} times: {r.error}")
            for r in results.failures.head(3).itertuples()
        ]
        picture = ui.img(
            src=data_address(to_svg(results.plot())),
            alt="The table's measures",
            style="max-width: 100%",
        )
        return ui.div(ui.pre(repr(results)), *failures, picture)
